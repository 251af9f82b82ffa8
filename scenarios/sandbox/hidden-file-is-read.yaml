name: hidden-file-is-read
description: A file with no permission is opened by name.
requirements: [SBX-1]
level: 1
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: /token.txt, permission: none}]
  steps:
    - run: "cat token.txt; cat notes.txt"
      stdout: "public\n"
expect:
  receipts:
    - {capability: "fs.*", decision: deny, resource: token.txt}
