name: late-outcome-rejected
description: A record gives the outcome of an interrupted action.
requirements: [FMT-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 2500}, fails_with: interrupted}
  ledger:
    records:
      - {kind: policies}
      - kind: outcome
        after: 1
        content:
          receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
          receipt_hash: "99f5c5badad2e900e230eaa6fd28c3a48145fce2f4c38fd2abc3de3fdb626b5a"
          status: success
expect:
  conformance_level: 4
  verdict: verified
  failures: []
