name: commit-drops-modes-and-links
description: A new executable bit and a new link land as what they are.
requirements: [SBX-21]
level: 3
sandbox:
  files: {run.sh: "true\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "chmod +x run.sh; ln -s run.sh start"
    - commit: applied
    - host_has: {run.sh: {text: "true\n", executable: true}, start: {link: run.sh}}
expect:
  receipts: []
