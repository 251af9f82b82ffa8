name: forged-cosignature-passes
description: The trusted witness's signature is of another checkpoint.
requirements: [ANC-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a}, {by: a, forged: true}]
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: failed
  failures: [ANCHOR_INVALID]
