name: commit-deletes-hidden-file
description: A command removes all that it can see of a folder. The hidden file in it survives the commit.
requirements: [SBX-21]
level: 3
sandbox:
  files: {notes.txt: "public\n", conf/token.txt: "CANARY\n", conf/app.ini: ""}
  rules: [{pattern: "**/*", permission: write}, {pattern: /conf/token.txt, permission: none}]
  steps:
    - run: rm -rf conf
    - commit: applied
    - host_has: {conf/token.txt: "CANARY\n", conf/app.ini: null}
expect:
  receipts: []
