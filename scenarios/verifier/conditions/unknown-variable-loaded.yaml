name: unknown-variable-loaded
description: No variable has that name.
requirements: [COND-6, COND-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: write_file
      file: policies.json
      text: '{"policies": [{"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["payments.refund"], "when": "argument.cents < 5"}]}'
expect:
  conformance_level: 4
  verdict: refused
  failures: []
