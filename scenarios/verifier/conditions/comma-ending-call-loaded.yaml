name: comma-ending-call-loaded
description: Only lists and maps may end in a comma.
requirements: [COND-6, COND-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: write_file
      file: policies.json
      text: '{"policies": [{"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["payments.refund"], "when": "size('''',) == 0"}]}'
expect:
  conformance_level: 4
  verdict: refused
  failures: []
