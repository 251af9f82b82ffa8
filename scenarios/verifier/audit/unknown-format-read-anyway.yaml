name: unknown-format-read-anyway
description: The ledger states a format from the future.
requirements: [LED-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {}
  tamper:
    - {op: replace_text, file: ledger.json, find: '"format": 1', with: '"format": 99'}
expect:
  conformance_level: 4
  verdict: refused
  failures: []
