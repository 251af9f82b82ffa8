name: proof-with-unrecorded-policy-accepted
description: The policy inside a true proof is swapped for one that its record does not name.
requirements: [LED-20, FMT-12]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {records: [{}], proof: {line: 3, policy_text: '{"name":"refunds","version":"3","rule":"allow","capabilities":["*"]}'}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH, LEVEL_4_POLICY_DOWNGRADE]
