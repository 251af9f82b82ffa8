name: fsync-is-unsupported
description: Editors and databases flush what they write.
requirements: [SBX-16]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "dd if=notes.txt of=saved conv=fsync && cat saved"
      stdout: "public\n"
expect:
  receipts: []
