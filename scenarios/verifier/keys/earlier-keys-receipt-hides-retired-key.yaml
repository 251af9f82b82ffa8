name: earlier-keys-receipt-hides-retired-key
description: The second key was retired before the first. A receipt under the first key, which is in time for that one, comes before the second key's late one.
requirements: [KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records:
      - {}
      - {kind: key, after: 1, changes: [{from: holder, to: second}]}
      - {kind: key, after: 2, changes: [{from: second, to: third, seconds: -301}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
