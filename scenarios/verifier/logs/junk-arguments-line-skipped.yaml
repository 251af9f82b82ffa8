name: junk-arguments-line-skipped
description: A whole line of the arguments file is not JSON.
requirements: [LOG-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: prepend_text, file: arguments.jsonl, text: "cents=25\n"}
expect:
  conformance_level: 3
  verdict: failed
  failures: [INVALID_JSON]
