name: source-changes-before-commit
description: A command edits, deletes and adds. Nothing is committed.
requirements: [SBX-19]
level: 3
sandbox:
  files: {edit.txt: "old\n", drop.txt: "old\n", keep.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo new > edit.txt; rm drop.txt; mkdir sub; echo new > sub/add.txt"
      exit_code: 0
    - host_unchanged: true
expect:
  receipts:
    - {capability: "fs.*", decision: allow, at_least: 0, at_most: 0}
