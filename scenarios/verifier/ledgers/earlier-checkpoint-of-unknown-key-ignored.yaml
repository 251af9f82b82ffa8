name: earlier-checkpoint-of-unknown-key-ignored
description: >
  The user kept a checkpoint that no given key signed. It still has to hold, and the ledger is shorter now.
requirements: [LED-17, LED-25]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {since: 3, since_signed_by: stranger}
  tamper:
    - {op: delete_line, line: 3}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_ROLLED_BACK]
