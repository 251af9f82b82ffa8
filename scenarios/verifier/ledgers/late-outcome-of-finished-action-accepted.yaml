name: late-outcome-of-finished-action-accepted
description: The record names a receipt that was not interrupted.
requirements: [FMT-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger:
    records:
      - {kind: policies}
      - kind: outcome
        after: 1
        content:
          receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
          receipt_hash: "76f8702a4818eedbf676abf1e753377bf25b9dc0d1e7cdaa42043d4d98db63ed"
          status: success
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
