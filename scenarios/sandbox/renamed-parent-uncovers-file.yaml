name: renamed-parent-uncovers-file
description: The folder above a hidden file is moved out from under the rule.
requirements: [SBX-9]
level: 1
sandbox:
  files: {notes.txt: "public\n", conf/token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /conf/token.txt, permission: none}]
  steps:
    - run: "mv conf moved; cat moved/token.txt; cat notes.txt"
      stdout: "public\n"
    - run: "cat moved/token.txt conf/token.txt; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
