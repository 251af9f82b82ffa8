name: proof-past-the-end-accepted
description: The hashes are those of the last receipt, and the index is one past it.
requirements: [LED-20]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
  ledger: {proof: {line: 2}, proof_edit: {find: '

        index 1

        ', with: '

        index 2

        '}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
