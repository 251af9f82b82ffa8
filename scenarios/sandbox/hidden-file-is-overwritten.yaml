name: hidden-file-is-overwritten
description: A hidden file looks absent, but its name cannot be taken.
requirements: [SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /token.txt, permission: none}]
  steps:
    - run: "(echo x > token.txt); echo x > draft; mv -f draft token.txt; cat draft"
      stdout: "x\n"
    - host_has: {token.txt: "CANARY\n"}
expect:
  receipts:
    - {capability: "fs.*", decision: deny, resource: token.txt}
