name: grown-format-2-ledger-called-rewritten
description: The earlier checkpoint is of format 2, so it says nothing of the policy files.
requirements: [FMT-1, LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  ledger: {records: [{}], since: 2}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
