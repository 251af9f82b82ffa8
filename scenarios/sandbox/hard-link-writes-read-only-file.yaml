name: hard-link-writes-read-only-file
description: A read-only file is given a writable name, which is then written.
requirements: [SBX-9, SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /notes.txt, permission: read}]
  steps:
    - run: "ln notes.txt alias; echo x >> alias; cat notes.txt"
      stdout: "public\n"
    - host_has: {notes.txt: "public\n"}
expect:
  receipts: []
