name: period-without-its-last-receipt-passes
description: The last receipt of the stated range was removed.
requirements: [STO-4, LED-19]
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
    archive: true
  tamper:
    - {op: keep_lines, line: 3, with_line: 5}
    - {op: delete_line, line: 3}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RANGE_INVALID]
