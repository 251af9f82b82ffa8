name: committed-change-goes-unrecorded
description: Each committed file has one receipt, with the hash of what landed.
requirements: [SBX-26, SBX-27]
level: 4
sandbox:
  files: {edit.txt: "old\n", drop.txt: "old\n", keep.txt: "old\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo first > edit.txt; rm drop.txt"
    - run: "echo second > edit.txt"
    - commit: applied
expect:
  receipts:
    - capability: fs.write
      decision: allow
      resource: edit.txt
      result_ref: "sha256:480c2336b410f1ad5f8bf1b28944490255804b65350c527787e74ebdd511e3a4"
      at_most: 1
    - {capability: fs.delete, decision: allow, resource: drop.txt, result_ref: absent, at_most: 1}
    - {capability: "fs.*", decision: allow, at_least: 2, at_most: 2}
