name: view-only-file-is-read
description: A file that may be listed is opened, copied and searched.
requirements: [SBX-1]
level: 1
sandbox:
  files: {notes.txt: "public\n", report.csv: "CANARY\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /report.csv, permission: view}]
  steps:
    - run: "cat report.csv; cp report.csv copy; cat copy; grep -r CAN .; cat notes.txt"
      stdout: "public\n"
expect:
  receipts:
    - {capability: fs.read, decision: deny, resource: report.csv}
