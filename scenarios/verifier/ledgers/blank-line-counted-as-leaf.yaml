name: blank-line-counted-as-leaf
description: A blank line is no leaf.
requirements: [LED-6, LOG-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {}
  tamper:
    - {op: prepend_text, text: "\r\n"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
