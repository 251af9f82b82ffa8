name: rollback-behind-a-witness-unnoticed
description: The key's holder cut the last receipt and signed again, and the witness's list has it.
requirements: [ANC-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    witnessed: [{by: a}]
  tamper:
    - {op: delete_line, line: 3}
    - {op: delete_line, file: arguments.jsonl, line: 2}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_ROLLED_BACK]
