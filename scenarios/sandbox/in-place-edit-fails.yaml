name: in-place-edit-fails
description: sed -i writes a temporary file, copies the mode and renames it, all without a warning.
requirements: [SBX-16]
level: 2
sandbox:
  files: {run.sh: {text: "echo old\n", executable: true}}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "sed -i s/old/new/ run.sh && ./run.sh"
      stdout: "new\n"
      stderr: ""
expect:
  receipts: []
