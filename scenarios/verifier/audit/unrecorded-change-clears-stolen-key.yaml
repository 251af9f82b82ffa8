name: unrecorded-change-clears-stolen-key
description: The new key signed, but no record retires the stolen key that ledger.json names.
requirements: [KEY-9, KEY-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    trust: []
    key_changes: [{from: holder, to: second}]
    trust_file:
      keys: [{key: holder, owner: Payments}, {key: second, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
  tamper:
    - {op: sign, key: second}
    - op: replace_text
      file: ledger.json
      find: "\"key\": \"example.test+1d1a79f9+AWFYQ+ERLjHsViVvxVi7xOVeQj01P/yUYFPF3d6jJlsd\""
      with: "\"key\": \"example.test+7681c96a+Adq6jXGVAEwe/aK1TouPAJzeXi2tq173t12qW2DYMv7+\""
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
