name: work-is-lost-between-commands
description: A second command finds what the first left in the workspace and in /tmp.
requirements: [SBX-17]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo kept > draft; mktemp > where; echo aside > $(cat where)"
    - run: "cat draft $(cat where); rm $(cat where)"
      stdout: "kept\naside\n"
expect:
  receipts: []
