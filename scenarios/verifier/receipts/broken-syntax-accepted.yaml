name: broken-syntax-accepted
description: A trailing comma is not JSON.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: replace_text, find: 'v0.1"}', with: 'v0.1",}'}]
expect:
  conformance_level: 1
  failures: [INVALID_JSON]
