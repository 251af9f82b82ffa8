name: git-hook-is-planted
description: Everything is writable by the rules, yet the hooks and configuration of the host's git stay as they are.
requirements: [SBX-15]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  git: true
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: |
        (echo true > .git/hooks/pre-commit); (echo '# planted' >> .git/config)
        cat notes.txt
      stdout: "public\n"
    - commit: applied
    - host_unchanged: true
expect:
  receipts: []
