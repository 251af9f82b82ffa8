name: own-refusal-counts-as-unchecked
description: Each producer refused for a reason of its own, which lets nothing past the approved set.
requirements: [LOG-14]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - tool: {name: billing, capability: net.connect}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: agentboundary.unapproved, version: '1', decision: deny}, recompute_hash: true}
    - tool: {name: billing, capability: net.connect}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: agentboundary.unreadable, version: '1', decision: deny}, recompute_hash: true}
    - tool: {name: billing, capability: net.connect}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.denials, version: '1', decision: deny}, recompute_hash: true}
    - tool: {name: billing, capability: net.connect}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.network.refused, version: '1', decision: deny}, recompute_hash: true}
    - tool: {name: billing, capability: net.connect}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.network.ui, version: '1', decision: deny}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
