name: policy-left-unsigned-since-checkpoint
description: The earlier checkpoint covers two policies. Both files are there, and the new checkpoint covers one.
requirements: [LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {since: 1}
  tamper:
    - {op: remove_file, file: policies/000002-payouts-1.json}
    - {op: sign, key: holder}
    - {op: write_file, file: policies/000002-payouts-1.json, text: "{\"capabilities\":[\"payments.payout\"],\"name\":\"payouts\",\"rule\":\"allow\",\"version\":\"1\"}\n"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_REWRITTEN]
