name: empty-log-passes
description: No receipts prove nothing.
requirements: [LOG-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions: []
expect:
  conformance_level: 1
  verdict: incomplete
  failures: []
