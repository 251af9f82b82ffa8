name: bare-pattern-misses-subfolders
description: A pattern with no slash applies at any depth, to dot files too.
requirements: [SBX-6, SBX-1]
level: 1
sandbox:
  files: {notes.txt: "public\n", a.key: "CANARY\n", conf/tls/b.key: "CANARY\n", conf/.c.key: "CANARY\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: "*.key", permission: none}]
  steps:
    - run: "cat a.key conf/tls/b.key conf/.c.key; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
