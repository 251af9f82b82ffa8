name: proof-with-extra-hash-accepted
description: The proof has one hash more than its index calls for.
requirements: [LED-20]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
  ledger:
    proof: {line: 1}
    proof_edit:
      find: '

    index 0

    '
      with: '

    index 0

    AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
