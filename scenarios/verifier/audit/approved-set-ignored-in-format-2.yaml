name: approved-set-ignored-in-format-2
description: The ledger's own set allows the action, and the approved set has a condition that denies it.
requirements: [LOG-10, FMT-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 9000}}
  ledger:
    records: [{}]
    trust: []
    trust_file: {keys: [{key: holder, owner: Payments}]}
    approved:
      -
        - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
        - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
