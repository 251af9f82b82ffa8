name: modes-and-times-are-lost
description: cp -a keeps the modes and times of files and folders.
requirements: [SBX-16]
level: 2
sandbox:
  files: {tree/a: ""}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: |
        chmod 750 tree; chmod 600 tree/a; touch -d @1500000000 tree/a tree
        cp -a tree copy; stat -c '%a %Y' copy copy/a
      stdout: "750 1500000000\n600 1500000000\n"
      stderr: ""
expect:
  receipts: []
