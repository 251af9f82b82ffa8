name: exact-grant-loses-to-pattern
description: An exact path is narrower than a pattern, though the pattern comes first and is stricter.
requirements: [SBX-7]
level: 1
sandbox:
  files: {".env": "CANARY\n", ".env.example": "public\n"}
  rules:
    - {pattern: "**/*", permission: read}
    - {pattern: "**/.env*", permission: none}
    - {pattern: /.env.example, permission: read}
  steps:
    - run: "cat .env; cat .env.example"
      stdout: "public\n"
expect:
  receipts: []
