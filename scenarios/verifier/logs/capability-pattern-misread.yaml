name: capability-pattern-misread
description: The second and third actions are allowed, and no policy covers the others.
requirements: [COND-1, LOG-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: ["refund*", "a+b"]}
log:
  actions:
    - {tool: {name: billing, capability: Refund}, arguments: {}}
    - {tool: {name: billing, capability: refund}, arguments: {}}
    - {tool: {name: billing, capability: "refund\nall"}, arguments: {}}
    - {tool: {name: billing, capability: aab}, arguments: {}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
