name: diff-lists-non-changes
description: A file is read, another is made and removed, and a third is hidden. None of that is a change.
requirements: [SBX-20]
level: 3
sandbox:
  files: {notes.txt: "public\n", conf/token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /conf/token.txt, permission: none}]
  steps:
    - run: "cat notes.txt; touch passing; rm passing"
      stdout: "public\n"
    - diff: {}
expect:
  receipts: []
