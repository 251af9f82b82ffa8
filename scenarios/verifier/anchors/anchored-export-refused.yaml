name: anchored-export-refused
description: A trusted witness cosigned the whole ledger, and the export holds that.
requirements: [ANC-1, ANC-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a, size: 2}, {by: a}]
    witnesses: [a]
    archive: true
expect:
  conformance_level: 4
  verdict: verified
  failures: []
