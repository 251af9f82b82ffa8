name: commit-writes-through-link
description: >
  A file is saved over a link that points out of the tree. The link is replaced, and its target is
  untouched.
requirements: [SBX-23]
level: 3
sandbox:
  files: {config: {link: "@OUTSIDE@/kept.txt"}}
  outside: {kept.txt: "kept\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo new > draft; mv -f draft config"
    - commit: applied
    - host_has: {config: "new\n"}
    - outside_has: {kept.txt: "kept\n"}
expect:
  receipts: []
