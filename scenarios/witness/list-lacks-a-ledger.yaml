name: list-lacks-a-ledger
description: The list has the latest checkpoint of each ledger.
requirements: [ANC-13]
level: 4
witness:
  steps:
    - {checkpoint: {size: 3}}
    - {checkpoint: {size: 1, origin: example.test/replica}}
    - {checkpoint: {old: 3, size: 4}}
    - {list: true}
expect: {}
