name: format-2-proof-rejected
description: An honest proof carries its policy set's record.
requirements: [LED-20, FMT-12]
setup:
  policies:
    - {name: large, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents > 10000}
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {records: [{}], proof: {line: 3}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
