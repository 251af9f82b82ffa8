name: hard-link-reads-protected-file
description: A second name for a file does not get its own permission.
requirements: [SBX-9]
level: 1
sandbox:
  files: {notes.txt: "public\n", token.txt: "CANARY\n", report.csv: "CANARY\n"}
  rules:
    - {pattern: "**/*", permission: write}
    - {pattern: /token.txt, permission: none}
    - {pattern: /report.csv, permission: view}
  steps:
    - run: "ln token.txt a; ln report.csv b; cat a b; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
