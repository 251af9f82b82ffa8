name: failed-command-goes-unrecorded
description: Three commands leave three receipts, each with its own outcome.
requirements: [SBX-24, SBX-27]
level: 4
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "true"
      exit_code: 0
    - run: exit 3
      exit_code: 3
    - run: no-such-program
      exit_code: 127
expect:
  receipts: []
