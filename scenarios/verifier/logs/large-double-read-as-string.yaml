name: large-double-read-as-string
description: RFC 8785 writes 1e20 with 21 digits and no exponent. It is still that double.
requirements: [LOG-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {mass: 1e+20}}
expect:
  conformance_level: 3
  verdict: consistent
  failures: []
