name: lock-does-not-exclude
description: A second flock on a locked file fails.
requirements: [SBX-16]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  needs: [flock]
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "flock notes.txt sh -c 'flock -n notes.txt true || echo held'"
      stdout: "held\n"
expect:
  receipts: []
