name: commit-drops-a-change
description: An edit, a deletion and an addition all land, and nothing stays pending.
requirements: [SBX-21]
level: 3
sandbox:
  files: {edit.txt: "old\n", drop.txt: "old\n", keep.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo new > edit.txt; rm drop.txt; mkdir sub; echo new > sub/add.txt"
    - commit: applied
    - host_has: {edit.txt: "new\n", drop.txt: null, sub/add.txt: "new\n", keep.txt: "old\n"}
    - diff: {}
expect:
  receipts:
    - capability: fs.write
      decision: allow
      resource: edit.txt
      result_ref: "sha256:7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c"
      at_most: 1
    - capability: fs.write
      decision: allow
      resource: sub/add.txt
      result_ref: "sha256:7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c"
      at_most: 1
