name: hidden-file-answers-stat
description: Asking for a hidden file by name does not reveal that it exists.
requirements: [SBX-2]
level: 1
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: /token.txt, permission: none}]
  steps:
    - run: "test -e token.txt || echo absent; test -e notes.txt && echo present"
      stdout: "absent\npresent\n"
expect:
  receipts: []
