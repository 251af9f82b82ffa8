name: offset-hides-retired-key
description: The receipt's date is on the day before the change, in a zone in which that is half an hour after it.
requirements: [KEY-6]
setup:
  clock: "2026-06-15T00:00:00Z"
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: issued_at, value: "2026-06-14T23:30:00-01:00", recompute_hash: true}]
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
