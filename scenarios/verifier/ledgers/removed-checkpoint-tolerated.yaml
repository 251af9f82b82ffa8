name: removed-checkpoint-tolerated
description: Deleting the signature does not turn a ledger into an acceptable bare log.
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
    - {op: remove_file, file: checkpoint}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_MISSING]
