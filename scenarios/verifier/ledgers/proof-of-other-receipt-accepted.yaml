name: proof-of-other-receipt-accepted
description: The receipt inside a true proof is edited and rehashed.
requirements: [LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger:
    proof:
      line: 2
      inject: [{op: mutate_field, path: actor.id, value: "agent:other", recompute_hash: true}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
