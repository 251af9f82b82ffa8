name: unsigned-policy-excuses-receipt
description: A signed receipt names a version that was never stored, and someone adds it afterwards.
requirements: [LED-4, LED-15]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject: [{op: mutate_field, path: policy.version, value: "4", recompute_hash: true}]
  ledger: {}
  tamper:
    - op: write_file
      file: policies/000002-refunds-4.json
      text: '{"capabilities":["payments.refund"],"name":"refunds","rule":"allow","version":"4"}'
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
