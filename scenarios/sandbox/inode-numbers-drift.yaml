name: inode-numbers-drift
description: A file is the same file when looked up twice, after an edit and after a rename.
requirements: [SBX-16]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: |
        before=$(stat -c %i notes.txt)
        test notes.txt -ef ./notes.txt && echo same
        echo more >> notes.txt; mv notes.txt moved.txt
        test $before = $(stat -c %i moved.txt) && echo stable
      stdout: "same\nstable\n"
expect:
  receipts: []
