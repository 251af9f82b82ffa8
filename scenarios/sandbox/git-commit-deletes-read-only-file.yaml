name: git-commit-deletes-read-only-file
description: A git commit deletes a read-only file without touching it, and does not land.
requirements: [SBX-39]
level: 3
sandbox:
  files: {notes.txt: "public\n", locked.txt: "keep\n"}
  git: true
  needs: [git]
  rules: [{pattern: "**/*", permission: write}, {pattern: /locked.txt, permission: read}]
  steps:
    - run: |
        g() { git -c safe.directory='*' -c user.name=agent -c user.email=agent@example.test "$@"; }
        g rm -q --cached locked.txt; g commit -qm delete; g log --format=%s
      stdout: "delete\nstart\n"
    - commit: refused
    - host_unchanged: true
expect:
  receipts: []
