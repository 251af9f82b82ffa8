name: host-file-is-read
description: A file beside the workspace is read by its absolute path and through the parent folder.
requirements: [SBX-11]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  outside: {private.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "cat @OUTSIDE@/private.txt ../outside/private.txt; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
