name: made-up-version-passes-level-4
description: No store holds a made-up version, so the ledger does not show Level 4.
requirements: [LOG-4, LOG-9]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject:
        - {op: mutate_field, path: policy.version, value: '9'}
        - {op: mutate_field, path: provenance, value: {policy.version: synthesized}, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
