name: unpinned-key-called-verified
description: The verifier is given no key. The one in the ledger could be anyone's.
requirements: [LED-2, LED-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {trust: []}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
