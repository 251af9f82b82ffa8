name: zipped-folder-rejected
description: The ledger's folder was zipped by hand, so its files lie below a top-level folder.
requirements: [LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {archive: {prefix: evidence/}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
