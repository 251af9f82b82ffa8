name: new-file-escapes-its-rule
description: The folder is writable, but not for names that a stricter rule matches.
requirements: [SBX-10, SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: "**/*.lock", permission: read}]
  steps:
    - run: "touch deps.lock deps.txt; ls"
      stdout: "deps.txt\nnotes.txt\n"
expect:
  receipts:
    - {capability: fs.write, decision: deny, resource: deps.lock}
