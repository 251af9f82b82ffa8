name: part-that-was-asked-for-refused
description: The user asked for a part, and it is sound.
requirements: [STO-5, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1045, cents: 2500}}
  ledger:
    records: [{}]
    archive: true
    whole: false
  tamper:
    - {op: keep_lines, line: 3, with_line: 4}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
