name: link-with-other-id-accepted
description: A link has the hash of the receipt before, and an id that no receipt has.
requirements: [LOG-1, CHAIN-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - tool: {name: billing, capability: payments.refund}
      inject:
        - op: mutate_field
          path: prior_receipt.receipt_id
          value: "17a4c08b-767a-8968-bd0f-95b3480c4600"
          recompute_hash: true
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_BROKEN_CHAIN]
