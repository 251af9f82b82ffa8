name: diff-misses-a-change
description: The pending changes are one of each kind.
requirements: [SBX-20]
level: 3
sandbox:
  files: {edit.txt: "old\n", drop.txt: "old\n", keep.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo new > edit.txt; rm drop.txt; mkdir sub; echo new > sub/add.txt"
    - diff: {edit.txt: modified, drop.txt: deleted, sub/add.txt: added}
expect:
  receipts: []
