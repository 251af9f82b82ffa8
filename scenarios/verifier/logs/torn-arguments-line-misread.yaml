name: torn-arguments-line-misread
description: The arguments file ends in mid-line, after the lines of all receipts.
requirements: [LOG-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: append_text, file: arguments.jsonl, text: '{"receipt_id": "0c1d'}
expect:
  conformance_level: 3
  verdict: incomplete
  failures: []
