name: two-texts-of-one-version-accepted
description: Two recorded sets give one policy name and version different text.
requirements: [FMT-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {after: 1, content: {policies: ["690598dfd687d6e500ce3f3899ffaab06883a442117a750e5af0cf6b9dadb0fa"]}}]
  tamper:
    - op: write_file
      file: policies/000002-refunds-3.json
      text: "{\"capabilities\":[\"payments.*\"],\"name\":\"refunds\",\"rule\":\"allow\",\"version\":\"3\"}\n"
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH]
