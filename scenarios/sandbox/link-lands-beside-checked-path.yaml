name: link-lands-beside-checked-path
description: A link made in a writable folder has the name of a read-only file at the top.
requirements: [SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n", out/keep: ""}
  rules: [{pattern: "**/*", permission: read}, {pattern: "/out/**", permission: write}]
  steps:
    - run: "ln -s elsewhere out/notes.txt; readlink out/notes.txt; cat notes.txt"
      stdout: "elsewhere\npublic\n"
expect:
  receipts: []
