name: proof-of-receipt-before-its-set-passes
description: The only set that has the policy was recorded after the proved receipt.
requirements: [FMT-8, FMT-12, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{after: 1}], proof: {line: 1}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
