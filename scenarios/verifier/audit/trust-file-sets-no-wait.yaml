name: trust-file-sets-no-wait
description: The trust file names a witness and no limit, and the wait was over 15 minutes.
requirements: [ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    trust: []
    anchors: [{by: a, seconds: 901}]
    trust_file: {keys: [{key: holder, owner: Payments}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
