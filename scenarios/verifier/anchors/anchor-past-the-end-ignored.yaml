name: anchor-past-the-end-ignored
description: The ledger's own anchor counts one leaf more than it has.
requirements: [ANC-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, size: 2}, {by: a}], witnesses: [a]}
  tamper:
    - {op: delete_line, line: 3}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_ROLLED_BACK]
