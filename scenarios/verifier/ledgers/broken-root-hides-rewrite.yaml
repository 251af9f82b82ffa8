name: broken-root-hides-rewrite
description: A receipt that an earlier checkpoint covers was rewritten, and nobody signed the result.
requirements: [LED-14, LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {since: 1}
  tamper:
    - {op: edit_line, line: 1, inject: [{op: mutate_field, path: actor.id, value: "agent:other", recompute_hash: true}]}
    - {op: relink}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_ROOT_MISMATCH, LEDGER_REWRITTEN]
