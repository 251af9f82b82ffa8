name: garbled-checkpoint-tolerated
description: The checkpoint is not a signed note at all.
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
    - {op: write_file, file: checkpoint, text: "all is well\n"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_INVALID]
