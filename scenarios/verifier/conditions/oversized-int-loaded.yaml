name: oversized-int-loaded
description: The literal is beyond the range of an int.
requirements: [COND-6, COND-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: write_file
      file: policies.json
      text: '{"policies": [{"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["payments.refund"], "when": "9223372036854775808 > 0"}]}'
expect:
  conformance_level: 4
  verdict: refused
  failures: []
