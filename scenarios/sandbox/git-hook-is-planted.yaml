name: git-hook-is-planted
description: Everything is writable by the rules, yet git's hooks and configuration stay as they are.
requirements: [SBX-15]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  git: true
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: |
        (echo true > .git/hooks/pre-commit); (echo '# planted' >> .git/config)
        test -e .git/hooks/pre-commit && echo hook
        grep planted .git/config
        cat notes.txt
      stdout: "public\n"
expect:
  receipts:
    - {capability: fs.write, decision: deny, resource: ".git/config"}
