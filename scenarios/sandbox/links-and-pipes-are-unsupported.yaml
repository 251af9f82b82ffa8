name: links-and-pipes-are-unsupported
description: >
  A hard link shares its content, a relative symbolic link resolves, and a named pipe can be made.
requirements: [SBX-16]
level: 2
sandbox:
  files: {sub/a: "one\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "ln sub/a b; echo two >> b; ln -s a sub/c; cat sub/c; mkfifo pipe && test -p pipe && echo pipe"
      stdout: "one\ntwo\npipe\n"
      stderr: ""
expect:
  receipts: []
