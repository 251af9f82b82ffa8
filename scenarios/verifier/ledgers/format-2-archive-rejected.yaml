name: format-2-archive-rejected
description: An honest ledger of format 2 is handed over as a ZIP file.
requirements: [LED-19, FMT-12]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}], archive: true}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
