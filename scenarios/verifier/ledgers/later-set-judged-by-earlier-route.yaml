name: later-set-judged-by-earlier-route
description: The set decides by its second policy, after the first one's condition was false.
requirements: [FMT-8]
setup:
  policies:
    - {name: barred, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents > 50}
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 5000}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 90}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {}}
  ledger: {records: [{}, {after: 1, policies: [refunds]}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
