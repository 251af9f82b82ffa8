name: growth-with-extra-hash-passes
description: The proof has one hash more than the two sizes call for.
requirements: [STO-2]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    since: 3
    growth: 3
    proof_edit:
      find: '

    old 3

    '
      with: '

    old 3

    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
