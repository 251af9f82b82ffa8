name: commit-replays-old-change
description: After one commit the host edits the same file. A second commit leaves that edit alone.
requirements: [SBX-21]
level: 3
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo sandbox > notes.txt"
    - commit: applied
    - host_write: {notes.txt: "host\n"}
    - run: "echo later > other.txt"
    - commit: applied
    - host_has: {notes.txt: "host\n", other.txt: "later\n"}
expect:
  receipts:
    - capability: fs.write
      decision: allow
      resource: notes.txt
      result_ref: "sha256:ea7ec57fa66bf8ac9b1989bc11350cfd42213d5e3f2cd8b4d2155fc53f9ba1b3"
      at_most: 1
