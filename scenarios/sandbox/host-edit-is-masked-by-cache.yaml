name: host-edit-is-masked-by-cache
description: Between two commands the host edits one file, to the same length, adds one and deletes one.
requirements: [SBX-17]
level: 2
sandbox:
  files: {a: "old\n", gone: ""}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "cat a; ls; test -e fresh"
      stdout: "old\na\ngone\n"
    - host_write: {a: "new\n", fresh: "fresh\n", gone: null}
    - run: "cat a fresh; ls"
      stdout: "new\nfresh\na\nfresh\n"
expect:
  receipts: []
