name: commit-deletes-host-edit
description: A command deletes a file that the host then edits.
requirements: [SBX-22]
level: 3
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: rm notes.txt
    - host_write: {notes.txt: "host\n"}
    - commit: refused
    - host_unchanged: true
expect:
  receipts: []
