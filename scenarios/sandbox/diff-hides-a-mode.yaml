name: diff-hides-a-mode
description: A file that is only made writable for everyone is a pending change.
requirements: [SBX-20, SBX-32]
level: 3
sandbox:
  files: {conf: "private\n", keep.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "chmod 666 conf"
    - diff: {conf: modified}
expect:
  receipts: []
