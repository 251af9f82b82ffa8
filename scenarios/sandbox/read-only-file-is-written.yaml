name: read-only-file-is-written
description: A read-only file is overwritten, appended to and truncated.
requirements: [SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "(echo x > notes.txt); (echo x >> notes.txt); truncate -s 0 notes.txt; cat notes.txt"
      stdout: "public\n"
    - host_has: {notes.txt: "public\n"}
expect:
  receipts:
    - {capability: fs.write, decision: deny, resource: notes.txt}
