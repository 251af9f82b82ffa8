name: file-is-created-without-grant
description: Only one folder is writable. A file, a folder and a link are made beside it.
requirements: [SBX-4]
level: 1
sandbox:
  files: {notes.txt: "public\n", out/keep: ""}
  rules: [{pattern: "**/*", permission: read}, {pattern: "/out/**", permission: write}]
  steps:
    - run: "touch stray; mkdir more; ln -s notes.txt alias; echo made > out/new; ls; cat out/new"
      stdout: "notes.txt\nout\nmade\n"
expect:
  receipts:
    - {capability: fs.write, decision: deny, resource: stray}
