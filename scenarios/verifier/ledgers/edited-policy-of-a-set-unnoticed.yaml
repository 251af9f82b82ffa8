name: edited-policy-of-a-set-unnoticed
description: A policy that a record names, and that decided nothing, is edited.
requirements: [FMT-7]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
    - {name: frozen, version: '1', rule: deny, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}]}
  tamper:
    - {op: replace_text, file: policies/000002-frozen-1.json, find: deny, with: allow}
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH]
