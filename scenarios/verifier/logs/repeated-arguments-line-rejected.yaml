name: repeated-arguments-line-rejected
description: The same arguments come twice, spelt in two ways.
requirements: [LOG-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: append_text, file: arguments.jsonl, text: "{\"receipt_id\": \"63ff096c-d07e-8e2f-96aa-7ab3411dc789\", \"arguments\": {\"order\": \"A-1042\", \"cents\": 2500}}\n"}
expect:
  conformance_level: 3
  verdict: consistent
  failures: []
