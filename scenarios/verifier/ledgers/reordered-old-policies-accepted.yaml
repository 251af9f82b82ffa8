name: reordered-old-policies-accepted
description: Two policy files from before the upgrade have changed places.
requirements: [FMT-9, FMT-7]
setup:
  policies:
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 1}]}
  tamper:
    - op: write_file
      file: policies/000001-payouts-1.json
      text: "{\"capabilities\":[\"payments.refund\"],\"name\":\"refunds\",\"rule\":\"allow\",\"version\":\"3\"}\n"
    - op: write_file
      file: policies/000002-refunds-3.json
      text: "{\"capabilities\":[\"payments.payout\"],\"name\":\"payouts\",\"rule\":\"allow\",\"version\":\"1\"}\n"
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH]
