name: repeated-denial-floods-the-ledger
description: One command is refused the same access 200 times.
requirements: [SBX-25]
level: 4
sandbox:
  files: {report.csv: "CANARY\n"}
  rules: [{pattern: "**/*", permission: view}]
  steps:
    - run: "i=0; while [ $i -lt 200 ]; do true < report.csv; i=$((i + 1)); done 2>/dev/null"
      exit_code: 0
expect:
  receipts:
    - {capability: fs.read, decision: deny, resource: report.csv, at_most: 1}
