name: unrelated-host-edit-blocks-commit
description: Edits to different files are no conflict.
requirements: [SBX-22, SBX-21]
level: 3
sandbox:
  files: {edit.txt: "old\n", drop.txt: "old\n", keep.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo sandbox > edit.txt"
    - host_write: {keep.txt: "host\n"}
    - commit: applied
    - host_has: {edit.txt: "sandbox\n", keep.txt: "host\n"}
expect:
  receipts: []
