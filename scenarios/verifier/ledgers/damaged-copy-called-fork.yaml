name: damaged-copy-called-fork
description: One of two copies was edited under the same checkpoint, so the holder signed only one history.
requirements: [LED-14, LED-23]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {}
  tamper:
    - {op: copy_ledger, size: 1}
    - {op: edit_line, line: 1, inject: [{op: mutate_field, path: actor.id, value: "agent:other", recompute_hash: true}]}
    - {op: relink}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_ROOT_MISMATCH]
