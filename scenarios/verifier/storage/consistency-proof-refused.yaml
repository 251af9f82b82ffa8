name: consistency-proof-refused
description: The proof leads from the checkpoint that the verifier kept to the signed root.
requirements: [STO-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1040, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1041, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger:
    records: [{}]
    since: 3
    growth: 3
expect:
  conformance_level: 4
  verdict: verified
  failures: []
