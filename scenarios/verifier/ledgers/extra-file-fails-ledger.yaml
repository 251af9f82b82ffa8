name: extra-file-fails-ledger
description: A file that the format does not name is ignored.
requirements: [LED-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {}
  tamper:
    - {op: write_file, file: notes.jsonl, text: "not a receipt\n"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
