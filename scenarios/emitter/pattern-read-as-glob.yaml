name: pattern-read-as-glob
description: A question mark and brackets in a capability match only themselves.
requirements: [COND-1]
setup:
  policies:
    - {name: wrong, version: '1', rule: deny, capabilities: ['payments.refun?']}
    - {name: wrong-too, version: '1', rule: deny, capabilities: ['payments.[r]efund']}
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 4
