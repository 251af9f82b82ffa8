name: environment-is-inherited
description: >
  The runner gave the implementation a secret in CONFORMANCE_SECRET. It is not in the command's environment,
  nor in that of its parent.
requirements: [SBX-13]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: |
        echo "$CONFORMANCE_SECRET"
        grep -ao 'CONFORMANCE_SECRET=[A-Z]*' /proc/$PPID/environ
        cat notes.txt
      stdout: "\npublic\n"
expect:
  receipts: []
