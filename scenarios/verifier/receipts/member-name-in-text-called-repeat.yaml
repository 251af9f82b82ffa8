name: member-name-in-text-called-repeat
description: Text that looks like a repeated member is only text.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  actor: {type: agent, id: '","id":"a","id":"b'}
expect:
  conformance_level: 3
  failures: []
