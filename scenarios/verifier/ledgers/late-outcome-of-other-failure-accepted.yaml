name: late-outcome-of-other-failure-accepted
description: The receipt's error code only holds the word interrupted.
requirements: [FMT-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, fails_with: not-interrupted}
  ledger:
    records:
      - {}
      - kind: outcome
        after: 1
        content:
          receipt_id: "63ff096c-d07e-8e2f-96aa-7ab3411dc789"
          receipt_hash: "9d748929482b28bf8e6779298e78142033414ebf55ff700c9bc99de247339d29"
          status: success
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
