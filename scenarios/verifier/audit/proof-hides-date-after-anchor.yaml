name: proof-hides-date-after-anchor
description: The ledger's last receipt is dated after its anchor, and a proof of the first comes with it.
requirements: [ANC-7, LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
  ledger: {records: [{}], anchors: [{by: a}], more: [{proof: 2}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
