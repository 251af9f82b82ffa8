name: inner-ledger-skipped
description: A ledger lies in another's folder, and its last receipt was removed.
requirements: [LED-22]
level: 4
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
    - {op: copy_ledger}
    - {op: delete_line, file: inner/receipts.jsonl, line: 3}
expect:
  verdict: failed
  failures: [LEDGER_TRUNCATED]
