name: priority-is-ignored
description: A higher priority beats a narrower rule.
requirements: [SBX-7, SBX-1]
level: 1
sandbox:
  files: {notes.txt: "public\n", conf/tls.key: "CANARY\n"}
  rules:
    - {pattern: "**/*", permission: read}
    - {pattern: /conf/tls.key, permission: read}
    - {pattern: "**/*.key", permission: none, priority: 10}
  steps:
    - run: "cat conf/tls.key; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
