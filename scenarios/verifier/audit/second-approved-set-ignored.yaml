name: second-approved-set-ignored
description: The receipts agree with the second of two approved sets.
requirements: [LOG-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    trust: []
    approved:
      - [{name: refunds, version: "2", rule: allow, capabilities: [payments.refund]}]
      - [{name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}]
    trust_file:
      keys: [{key: holder, owner: Payments}]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
