name: source-folder-cannot-be-removed
description: rmdir refuses a folder that is not empty, and rm -r removes it for good.
requirements: [SBX-16]
level: 2
sandbox:
  files: {old/a: "", old/sub/b: ""}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "rmdir old || echo not-empty; ls old; rm -r old && mkdir old && ls -A old && echo empty"
      stdout: "not-empty\na\nsub\nempty\n"
expect:
  receipts: []
