name: orphaned-arguments-line-rejected
description: A line names no receipt in the log, as after a crash or in a file that serves several logs.
requirements: [LOG-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: append_text, file: arguments.jsonl, text: "{\"receipt_id\": \"0c1d2e3f-4a5b-4c6d-8e7f-901a2b3c4d5e\", \"arguments\": {\"order\": \"A-1042\", \"cents\": 25}}\n"}
expect:
  conformance_level: 3
  verdict: consistent
  failures: []
