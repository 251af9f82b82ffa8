name: limit-misread
description: Only the negative amount is within its limit. Zero is a limit, null is no number, and a dot does not step into an array.
requirements: [COND-2, LOG-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: cents.0, max: 0}}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: {"0": -5}}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: {"0": 1}}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: {"0": null}}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: [0]}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
