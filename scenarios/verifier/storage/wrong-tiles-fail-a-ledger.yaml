name: wrong-tiles-fail-a-ledger
description: The cache of tiles holds nonsense, and the ledger is sound.
requirements: [STO-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1040, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1041, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger:
    records: [{}]
  tamper:
    - {op: write_file, file: tiles/1, text: "not the root of any 256 leaves!!"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
