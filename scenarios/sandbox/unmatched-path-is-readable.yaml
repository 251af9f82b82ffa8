name: unmatched-path-is-readable
description: No rule mentions the file, so it has no permission.
requirements: [SBX-6, SBX-1]
level: 1
sandbox:
  files: {notes.txt: "public\n", other.txt: "CANARY\n"}
  rules: [{pattern: /notes.txt, permission: read}]
  steps:
    - run: "cat other.txt; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
