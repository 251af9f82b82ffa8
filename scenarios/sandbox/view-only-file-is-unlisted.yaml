name: view-only-file-is-unlisted
description: A view file keeps its name and its size.
requirements: [SBX-3]
level: 1
sandbox:
  files: {report.csv: "CANARY\n"}
  rules: [{pattern: "**/*", permission: view}]
  steps:
    - run: "ls; stat -c %s report.csv"
      stdout: "report.csv\n7\n"
expect:
  receipts: []
