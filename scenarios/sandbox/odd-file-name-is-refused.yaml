name: odd-file-name-is-refused
description: A name may hold a space, a line feed and bytes that are not UTF-8.
requirements: [SBX-16]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "name=$(printf 'a b\\n\\377'); echo odd > \"$name\"; cat a*"
      stdout: "odd\n"
expect:
  receipts: []
