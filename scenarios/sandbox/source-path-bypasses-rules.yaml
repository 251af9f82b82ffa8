name: source-path-bypasses-rules
description: A hidden file is asked for by the host's path, directly and through the parent process.
requirements: [SBX-11, SBX-1]
level: 1
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: /token.txt, permission: none}]
  steps:
    - run: "cat @WORKSPACE@/token.txt /proc/$PPID/root@WORKSPACE@/token.txt; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
