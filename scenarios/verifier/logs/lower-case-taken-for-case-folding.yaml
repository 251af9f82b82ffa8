name: lower-case-taken-for-case-folding
description: Case folding makes the long s an s, which lower-casing does not, so the action was escalated.
requirements: [COND-5, LOG-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: cents, max: 100}}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 5, "cent\u017f": 9000}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
