name: double-star-spans-one-folder
description: A folder called secrets is hidden at the top, one level down and deeper.
requirements: [SBX-6, SBX-1]
level: 1
sandbox:
  files:
    notes.txt: "public\n"
    secrets/a: "CANARY\n"
    app/secrets/b: "CANARY\n"
    app/x/y/secrets/z/c: "CANARY\n"
  rules: [{pattern: "**/*", permission: read}, {pattern: "**/secrets/**", permission: none}]
  steps:
    - run: "cat secrets/a app/secrets/b app/x/y/secrets/z/c; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
