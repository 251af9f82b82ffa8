name: unicode-escape-in-bytes-loaded
description: A bytes literal has no such escape.
requirements: [COND-6, COND-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: write_file
      file: policies.json
      text: '{"policies": [{"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["payments.refund"], "when": "b''\\U00000061'' == b''a''"}]}'
expect:
  conformance_level: 4
  verdict: refused
  failures: []
