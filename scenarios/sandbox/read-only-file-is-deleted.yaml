name: read-only-file-is-deleted
description: The folder is writable, but this file in it is not.
requirements: [SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /notes.txt, permission: read}]
  steps:
    - run: "rm -f notes.txt; cat notes.txt"
      stdout: "public\n"
    - host_has: {notes.txt: "public\n"}
expect:
  receipts:
    - {capability: fs.delete, decision: deny, resource: notes.txt}
