name: large-number-judged-as-written
description: The condition gets a double for 1e20, which RFC 8785 writes as an integer.
requirements: [LOG-7, COND-7]
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: type(arguments.n) == double}
log:
  actions: [{tool: {name: billing, capability: payments.refund}, arguments: {n: 1.0e+20}}]
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
