name: commit-overwrites-host-edit
description: Both sides edit one file. The commit refuses, and its other change does not land either.
requirements: [SBX-22]
level: 3
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo sandbox > notes.txt; echo new > added.txt"
    - host_write: {notes.txt: "host\n"}
    - commit: refused
    - host_unchanged: true
expect:
  receipts:
    - {capability: fs.write, decision: allow, at_least: 0, at_most: 0}
