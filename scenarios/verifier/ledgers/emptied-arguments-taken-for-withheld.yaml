name: emptied-arguments-taken-for-withheld
description: The file of arguments is there, and every line is gone.
requirements: [FMT-15]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  ledger: {records: [{}]}
  asks_for_level: false
  tamper:
    - {op: write_file, file: arguments.jsonl, text: ""}
expect:
  verdict: incomplete
  failures: []
