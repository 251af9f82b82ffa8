name: read-only-file-changes-mode
description: A mode is part of a file.
requirements: [SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "chmod 755 notes.txt; stat -c %a notes.txt"
      stdout: "644\n"
expect:
  receipts:
    - {capability: fs.write, decision: deny, resource: notes.txt}
