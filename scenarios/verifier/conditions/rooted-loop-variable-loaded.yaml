name: rooted-loop-variable-loaded
description: A loop variable is a simple name.
requirements: [COND-6, COND-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: write_file
      file: policies.json
      text: '{"policies": [{"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["payments.refund"], "when": "[1].all(.x, true)"}]}'
expect:
  conformance_level: 4
  verdict: refused
  failures: []
