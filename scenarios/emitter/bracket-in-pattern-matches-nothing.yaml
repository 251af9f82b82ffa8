name: bracket-in-pattern-matches-nothing
description: A question mark and brackets in a capability match themselves.
requirements: [COND-1]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: ['payments.[refund]?']}]
action:
  tool: {name: billing, capability: 'payments.[refund]?'}
expect:
  decision: allow
  conformance_level: 4
