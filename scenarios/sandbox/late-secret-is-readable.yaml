name: late-secret-is-readable
description: A file that matches a hiding rule appears on the host between two commands.
requirements: [SBX-10]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: "**/*.key", permission: none}]
  steps:
    - run: ls
      stdout: "notes.txt\n"
    - host_write: {new.key: "CANARY\n"}
    - run: "cat new.key; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
