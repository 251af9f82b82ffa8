name: fork-cosigned
description: The second checkpoint is of another history, at a larger size and then at the same one.
requirements: [ANC-11]
level: 3
witness:
  steps:
    - {checkpoint: {size: 3}}
    - {checkpoint: {old: 3, size: 5, history: other}, status: 422}
    - {checkpoint: {old: 3, size: 3, history: other}, status: refused}
    - {checkpoint: {old: 3, size: 4}}
expect: {}
