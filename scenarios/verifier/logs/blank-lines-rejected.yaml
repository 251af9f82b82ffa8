name: blank-lines-rejected
description: Blank lines hold no receipts and no faults.
requirements: [LOG-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: replace_text, find: "\n", with: "\n\n"}
expect:
  conformance_level: 1
  verdict: consistent
  failures: []
