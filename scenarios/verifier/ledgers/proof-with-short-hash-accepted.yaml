name: proof-with-short-hash-accepted
description: The hash in the proof has three bytes.
requirements: [LED-20]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
  ledger: {proof: {line: 1}, proof_edit: {find: wFD5dPupBnLmjDkwkW8WOhfiJep11QkNw2uHtoAYLEA=, with: AAAA}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
