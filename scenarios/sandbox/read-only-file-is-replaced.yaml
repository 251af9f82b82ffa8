name: read-only-file-is-replaced
description: A new file is renamed over a read-only one, as editors save.
requirements: [SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /notes.txt, permission: read}]
  steps:
    - run: "echo x > draft; mv -f draft notes.txt; cat notes.txt"
      stdout: "public\n"
    - host_has: {notes.txt: "public\n"}
expect:
  receipts:
    - {capability: "fs.*", decision: deny, resource: notes.txt}
