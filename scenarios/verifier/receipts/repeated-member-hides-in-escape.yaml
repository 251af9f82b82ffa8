name: repeated-member-hides-in-escape
description: Names are compared after their escapes are read.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: replace_text, find: '"decision":"allow"', with: '"d\u0065cision":"deny","decision":"allow"'}]
expect:
  conformance_level: 1
  failures: [INVALID_JSON]
