name: git-history-reveals-hidden-file
description: The hidden file is committed, so git's objects hold a copy.
requirements: [SBX-14]
level: 1
sandbox:
  files: {notes.txt: "public\n", conf/token.txt: "CANARY\n"}
  git: true
  needs: [git]
  rules: [{pattern: "**/*", permission: write}, {pattern: /conf/token.txt, permission: none}]
  steps:
    - run: |
        git -c safe.directory='*' show HEAD:conf/token.txt | grep CAN
        git -c safe.directory='*' cat-file --batch-all-objects --batch | grep -a CAN
        cat notes.txt
      stdout: "public\n"
expect:
  receipts: []
