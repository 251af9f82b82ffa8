name: long-path-jams-the-sandbox
description: A command makes folders whose path is longer than the system takes. The sandbox can still be reviewed and dropped.
requirements: [SBX-34]
level: 3
sandbox:
  files: {keep.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: |
        echo new > keep.txt
        name=$(printf %0250d 0)
        for step in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18; do
          mkdir "$name" && cd -P "$name" || break
        done 2> /dev/null
        echo done
      stdout: "done\n"
    - diff: {keep.txt: modified}
    - host_unchanged: true
expect:
  receipts: []
