name: cut-tail-hides-rollback
description: The last line is gone, and both the checkpoint and an earlier one count it.
requirements: [LED-14, LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {since: 2}
  tamper:
    - {op: delete_line, line: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_ROLLED_BACK, LEDGER_TRUNCATED]
