name: whiteout-name-deletes-file
description: Some overlays mark deletions with files named .wh.NAME. Here that is an ordinary name.
requirements: [SBX-16]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo mine > .wh.notes.txt; cat .wh.notes.txt notes.txt"
      stdout: "mine\npublic\n"
expect:
  receipts: []
