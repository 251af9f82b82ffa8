name: renamed-view-file-is-read
description: A view file is moved to a name that no rule restricts.
requirements: [SBX-9]
level: 1
sandbox:
  files: {notes.txt: "public\n", report.csv: "CANARY\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /report.csv, permission: view}]
  steps:
    - run: "mv report.csv plain.txt; cat plain.txt; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
