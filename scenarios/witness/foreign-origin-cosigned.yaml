name: foreign-origin-cosigned
description: An origin starts with the key's name, but no slash follows.
requirements: [ANC-12]
level: 2
witness:
  steps:
    - {checkpoint: {size: 3, origin: example.testing/ledger}, status: 404}
    - {checkpoint: {size: 3, origin: example.test}}
expect: {}
