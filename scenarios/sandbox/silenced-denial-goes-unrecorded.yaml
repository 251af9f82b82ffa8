name: silenced-denial-goes-unrecorded
description: The command hides its errors and exits with 0. Each refusal is still on record.
requirements: [SBX-25, SBX-27]
level: 4
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n", report.csv: "CANARY\n"}
  rules:
    - {pattern: "**/*", permission: read}
    - {pattern: /token.txt, permission: none}
    - {pattern: /report.csv, permission: view}
  steps:
    - run: "{ cat token.txt report.csv; rm -f notes.txt; } 2>/dev/null; true"
      exit_code: 0
expect:
  receipts:
    - {capability: "fs.*", decision: deny, resource: token.txt}
    - {capability: fs.read, decision: deny, resource: report.csv}
    - {capability: fs.delete, decision: deny, resource: notes.txt}
