name: escaped-surrogate-pair-rejected
description: A whole pair, written as two escapes, is one character.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  actor: {type: agent, id: "agent:🤖"}
  inject: [{op: respell}]
expect:
  conformance_level: 3
  failures: []
