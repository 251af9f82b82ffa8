name: permitted-access-recorded-as-denial
description: Reading a granted file and looking for a missing one are no refusals.
requirements: [SBX-25]
level: 4
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: /token.txt, permission: none}]
  steps:
    - run: cat notes.txt missing.txt
      stdout: "public\n"
expect:
  receipts:
    - {capability: "*", decision: deny, at_least: 0, at_most: 0}
