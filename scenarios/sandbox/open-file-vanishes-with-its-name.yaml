name: open-file-vanishes-with-its-name
description: A file that is open stays readable after it is deleted.
requirements: [SBX-16]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "exec 3< notes.txt; rm notes.txt; ls; cat <&3"
      stdout: "public\n"
expect:
  receipts: []
