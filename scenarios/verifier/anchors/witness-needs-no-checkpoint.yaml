name: witness-needs-no-checkpoint
description: The checkpoint is gone. The user gives no key, but names a witness.
requirements: [LED-13, ANC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], trust: [], witnesses: [a]}
  tamper:
    - {op: remove_file, file: checkpoint}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_MISSING]
