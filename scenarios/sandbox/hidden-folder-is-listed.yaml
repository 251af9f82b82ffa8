name: hidden-folder-is-listed
description: A pattern for a folder's contents hides the folder too.
requirements: [SBX-2, SBX-6]
level: 1
sandbox:
  files: {notes.txt: "public\n", vault/token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: "/vault/**", permission: none}]
  steps:
    - run: "ls -A; cd vault || echo absent"
      stdout: "notes.txt\nabsent\n"
expect:
  receipts: []
