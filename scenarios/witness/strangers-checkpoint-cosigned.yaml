name: strangers-checkpoint-cosigned
description: Another key with the log key's name signed the checkpoint.
requirements: [ANC-11, ANC-12]
level: 2
witness:
  steps:
    - {checkpoint: {size: 3, key: stranger}, status: 403}
    - {checkpoint: {size: 2}}
expect: {}
