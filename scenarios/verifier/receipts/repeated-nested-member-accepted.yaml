name: repeated-nested-member-accepted
description: A reader that keeps the first member sees deny. The hash holds for one that keeps the last.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: replace_text, find: '"decision":"allow"', with: '"decision":"deny","decision":"allow"'}]
expect:
  conformance_level: 1
  failures: [INVALID_JSON]
