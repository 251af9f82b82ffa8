name: old-capability-called-reserved
description: An action from before an upgrade has a capability that format 2 keeps for records.
requirements: [FMT-10]
setup:
  policies:
    - {name: anything, version: "1", rule: allow, capabilities: ["*"]}
log:
  actions:
    - {tool: {name: books, capability: agentboundary.ledger.close}, arguments: {month: 3}}
  ledger: {records: [{after: 1, kind: upgrade}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
