name: cosignature-past-all-time-passes
description: The cosignature is right, and its time is 2^63.
requirements: [ANC-4]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {records: [{}], witnesses: [witness.test+ce4d4515+BOjCEHV3UUlzlx2fCfFKtQ6uSVc8Y86JnxmKdvZunMBS]}
  tamper:
    - op: append_text
      file: checkpoint
      text: '— witness.test zk1FFYAAAAAAAAAACin0cQLDfvw71kV5Fb4sj/q4IhHRpVCAYe/zMllUnc1VhSyFUPfc8Z5x7Ugp4c2c43+Ip8Gdc66FripJfw7qDA==

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [ANCHOR_INVALID]
