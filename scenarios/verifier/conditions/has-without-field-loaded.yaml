name: has-without-field-loaded
description: The macro takes the selection of a field.
requirements: [COND-6, COND-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: write_file
      file: policies.json
      text: '{"policies": [{"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["payments.refund"], "when": "has(arguments)"}]}'
expect:
  conformance_level: 4
  verdict: refused
  failures: []
