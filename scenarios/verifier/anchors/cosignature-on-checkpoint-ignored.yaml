name: cosignature-on-checkpoint-ignored
description: The only cosignature is on the ledger's own checkpoint file.
requirements: [ANC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], witnesses: [a]}
  tamper:
    - {op: cosign, witness: a}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
