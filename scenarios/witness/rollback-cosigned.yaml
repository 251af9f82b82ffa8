name: rollback-cosigned
description: The log claims that the witness has seen nothing, and then offers a smaller tree.
requirements: [ANC-11]
level: 3
witness:
  steps:
    - {checkpoint: {size: 5}}
    - {checkpoint: {size: 2}, status: 409, body: "5\n"}
    - {checkpoint: {old: 5, size: 2}, status: 400}
expect: {}
