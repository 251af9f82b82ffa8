name: access-ignores-rules
description: Scripts that test before they act get true answers. It uses bash, whose test asks the kernel.
requirements: [SBX-5]
level: 1
sandbox:
  files: {notes.txt: "public\n", report.csv: "CANARY\n", mine.txt: ""}
  needs: [bash]
  rules:
    - {pattern: "**/*", permission: write}
    - {pattern: /notes.txt, permission: read}
    - {pattern: /report.csv, permission: view}
  steps:
    - run: |
        bash -c 'for f in mine.txt notes.txt report.csv; do
          test -r $f && echo read $f
          test -w $f && echo write $f
        done'
      stdout: "read mine.txt\nwrite mine.txt\nread notes.txt\n"
expect:
  receipts: []
