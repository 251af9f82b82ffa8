name: retired-key-cosigned
description: The witness takes the new key after the change, and then no longer the old one.
requirements: [KEY-11]
level: 4
witness:
  steps:
    - {checkpoint: {size: 2}}
    - {checkpoint: {old: 2, size: 3, key: second}, status: 403}
    - {key_change: {from: holder, to: second}}
    - {checkpoint: {old: 2, size: 3, key: second}}
    - {checkpoint: {old: 3, size: 4}, status: refused}
expect: {}
