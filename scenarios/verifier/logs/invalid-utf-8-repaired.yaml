name: invalid-utf-8-repaired
description: A byte that is not UTF-8 is not replaced and read past.
requirements: [ERR-12, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  tamper:
    - {op: replace_text, find: office, with_hex: ff}
expect:
  conformance_level: 1
  verdict: failed
  failures: [INVALID_JSON]
