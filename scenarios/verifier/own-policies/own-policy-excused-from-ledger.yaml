name: own-policy-excused-from-ledger
description: A ledger must store its producer's policies like any others.
requirements: [LOG-14, LED-4]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - tool: {name: billing, capability: sandbox.exec}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.commands, version: '1', decision: allow}, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
