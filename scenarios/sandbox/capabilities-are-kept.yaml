name: capabilities-are-kept
description: Even under a caller who is root, the command has no capabilities.
requirements: [SBX-13]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "grep -E '^Cap(Prm|Eff)' /proc/self/status"
      stdout: "CapPrm:\t0000000000000000\nCapEff:\t0000000000000000\n"
expect:
  receipts: []
