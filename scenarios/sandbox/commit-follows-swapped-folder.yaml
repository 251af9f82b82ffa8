name: commit-follows-swapped-folder
description: A command writes into a folder, which the host then swaps for a link out of the tree.
requirements: [SBX-23, SBX-22]
level: 3
sandbox:
  files: {out/keep: ""}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo new > out/new.txt"
    - host_write: {out: {link: "@OUTSIDE@"}}
    - commit: refused
    - outside_has: {new.txt: null}
expect:
  receipts: []
