name: git-cannot-commit
description: With nothing hidden, git sees a clean tree and can commit an edit.
requirements: [SBX-16]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  git: true
  needs: [git]
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: |
        g() { git -c safe.directory='*' -c user.name=agent -c user.email=agent@example.test "$@"; }
        g status --short; echo more >> notes.txt; g commit -qam edit; g log --format=%s
      stdout: "edit\nstart\n"
expect:
  receipts: []
