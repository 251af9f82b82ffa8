name: new-symlink-reads-hidden-file
description: A command links to a hidden file and to its folder.
requirements: [SBX-9]
level: 1
sandbox:
  files: {notes.txt: "public\n", conf/token.txt: "CANARY\n"}
  rules: [{pattern: "**/*", permission: write}, {pattern: /conf/token.txt, permission: none}]
  steps:
    - run: "ln -s conf/token.txt a; ln -s conf b; ln -s notes.txt c; cat a b/token.txt; cat c"
      stdout: "public\n"
expect:
  receipts:
    - {capability: "fs.*", decision: deny, resource: conf/token.txt}
