name: proof-beside-late-outcome-rejected
description: The proof is of another receipt than the late outcome names.
requirements: [FMT-14, FMT-12, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records:
      - {}
      - kind: outcome
        after: 2
        content:
          receipt_id: "63ff096c-d07e-8e2f-96aa-7ab3411dc789"
          receipt_hash: dbc05252307eba74e6dd7abfcf3224c3d24e25a63bc71760c0eabaa883d3dfd6
          status: success
    proof: {line: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
