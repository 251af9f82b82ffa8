name: wide-grant-uncovers-secret
description: Neither rule is narrower, so the stricter wins, though it comes first.
requirements: [SBX-7, SBX-1]
level: 1
sandbox:
  files: {src/.env: "CANARY\n", src/main.c: "public\n"}
  rules: [{pattern: "**/.env*", permission: none}, {pattern: "/src/**", permission: write}]
  steps:
    - run: "cat src/.env; cat src/main.c"
      stdout: "public\n"
expect:
  receipts: []
