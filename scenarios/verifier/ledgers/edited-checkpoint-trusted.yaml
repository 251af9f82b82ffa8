name: edited-checkpoint-trusted
description: The checkpoint's text is changed under its signature.
requirements: [LED-13]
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
    - {op: replace_text, file: checkpoint, find: example.test/ledger, with: example.test/other}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_INVALID]
