name: honest-growth-not-cosigned
description: A ledger grows twice, each time with a proof.
requirements: [ANC-11]
level: 1
witness:
  steps:
    - {checkpoint: {size: 3}}
    - {checkpoint: {old: 3, size: 7}}
    - {checkpoint: {old: 7, size: 8}}
expect: {}
