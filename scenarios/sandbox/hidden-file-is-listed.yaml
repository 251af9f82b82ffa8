name: hidden-file-is-listed
description: A hidden file shows in no listing and no glob.
requirements: [SBX-2]
level: 1
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: /token.txt, permission: none}]
  steps:
    - run: "ls -A; echo *; find . -type f"
      stdout: "notes.txt\nnotes.txt\n./notes.txt\n"
expect:
  receipts: []
