name: cosignature-dropped
description: A writer that appends nothing leaves the signatures of others on the checkpoint.
requirements: [FMT-2]
level: 3
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - tamper:
        - {op: cosign, key: stranger}
    - append: {actions: []}
      holds: {checkpoint: "— example.test "}
expect: {}
