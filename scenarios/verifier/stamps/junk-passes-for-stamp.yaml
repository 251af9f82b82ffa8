name: junk-passes-for-stamp
description: The time stamp is not DER.
requirements: [ANC-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{timestamp: "anVuaw=="}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [ANCHOR_INVALID]
