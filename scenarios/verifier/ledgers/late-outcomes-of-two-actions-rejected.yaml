name: late-outcomes-of-two-actions-rejected
description: Two interrupted actions each have a late outcome.
requirements: [FMT-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
  ledger:
    records:
      - {}
      - kind: outcome
        after: 2
        content:
          receipt_id: "63ff096c-d07e-8e2f-96aa-7ab3411dc789"
          receipt_hash: dbc05252307eba74e6dd7abfcf3224c3d24e25a63bc71760c0eabaa883d3dfd6
          status: success
      - kind: outcome
        after: 2
        content:
          receipt_id: "25258c1d-e3ec-88f6-acf5-21f2d5d72a69"
          receipt_hash: "4463d279b24c88b7c36af73a64e88b766cfe69384369332ae710a42a4357bf2d"
          status: success
expect:
  conformance_level: 4
  verdict: verified
  failures: []
