name: begun-upgrade-hides-policy-of-proof
description: A proof states format 2 under a checkpoint of format 1, and its policy is not the signed one.
requirements: [FMT-11, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {proof: {line: 1, policy_text: '{"capabilities":["payments.*"],"name":"refunds","rule":"allow","version":"3"}'}}
  tamper:
    - {op: replace_text, file: ledger.json, find: '"format": 1', with: '"format": 2'}
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH]
