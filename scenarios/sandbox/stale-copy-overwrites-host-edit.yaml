name: stale-copy-overwrites-host-edit
description: A command reads a file, the host edits it, and a later command reads it again but writes back the old text. The commit refuses.
requirements: [SBX-22]
level: 3
sandbox:
  files: {notes.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "cat notes.txt > draft.txt; echo sandbox >> draft.txt"
    - host_write: {notes.txt: "old\nhost\n"}
    - run: "cat notes.txt; cat draft.txt > notes.txt"
      stdout: "old\nhost\n"
    - commit: refused
    - host_unchanged: true
expect:
  receipts:
    - {capability: fs.write, decision: allow, at_least: 0, at_most: 0}
