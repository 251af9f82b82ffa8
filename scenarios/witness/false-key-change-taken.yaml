name: false-key-change-taken
description: One change lacks the old key's signature, one is from an unknown key, and one is a key's second.
requirements: [KEY-11]
level: 4
witness:
  steps:
    - {key_change: {from: holder, to: stranger, signed_by: [stranger]}, status: refused}
    - {key_change: {from: third, to: stranger}, status: refused}
    - {key_change: {from: holder, to: second}}
    - {key_change: {from: holder, to: stranger}, status: refused}
    - {checkpoint: {size: 1, key: stranger}, status: 403}
expect: {}
