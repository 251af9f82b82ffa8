name: late-outcome-of-other-hash-accepted
description: The record has the interrupted receipt's id, and another hash.
requirements: [FMT-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
  ledger:
    records:
      - {}
      - kind: outcome
        after: 1
        content:
          receipt_id: "63ff096c-d07e-8e2f-96aa-7ab3411dc789"
          receipt_hash: "0000000000000000000000000000000000000000000000000000000000000000"
          status: success
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
