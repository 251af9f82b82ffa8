name: streams-are-merged-or-trimmed
description: Both streams come back exactly, on success and on failure.
requirements: [SBX-18]
level: 2
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "printf ' out '; printf 'err\\n' >&2"
      stdout: " out "
      stderr: "err\n"
      exit_code: 0
    - run: "echo partial; exit 42"
      stdout: "partial\n"
      exit_code: 42
expect:
  receipts: []
