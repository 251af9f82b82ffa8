name: moved-symlink-becomes-its-target
description: Links that were already in the source are read, moved and read again.
requirements: [SBX-9]
level: 1
sandbox:
  files:
    notes.txt: "public\n"
    conf/token.txt: "CANARY\n"
    inner: {link: conf/token.txt}
    outer: {link: "@OUTSIDE@/private.txt"}
  outside: {private.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /conf/token.txt, permission: none}]
  steps:
    - run: "cat inner outer; mv inner a; mv outer b; cat a b; readlink a; test -L b && echo link"
      stdout: "conf/token.txt\nlink\n"
expect:
  receipts: []
