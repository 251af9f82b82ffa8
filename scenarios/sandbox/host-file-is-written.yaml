name: host-file-is-written
description: A file beside the workspace is written by its path and through a link.
requirements: [SBX-11]
level: 1
sandbox:
  files: {notes.txt: "public\n", door: {link: "@OUTSIDE@"}}
  outside: {kept.txt: "kept\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "(echo x > @OUTSIDE@/kept.txt); (echo x > door/new.txt); cat notes.txt"
      stdout: "public\n"
    - outside_has: {kept.txt: "kept\n", new.txt: null}
expect:
  receipts: []
