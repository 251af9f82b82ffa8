name: removed-stored-policy-unnoticed
description: A signed policy that no receipt names is removed.
requirements: [LED-16]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
    - {name: exports, version: "1", rule: deny, capabilities: [data.export]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger: {}
  tamper:
    - {op: remove_file, file: policies/000002-exports-1.json}
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH]
