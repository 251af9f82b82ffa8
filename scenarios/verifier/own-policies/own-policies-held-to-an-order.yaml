name: own-policies-held-to-an-order
description: The sandbox chose the second of its own policies, which have no order among themselves.
requirements: [LOG-14, LOG-10]
setup:
  policies:
    - {name: sandbox.network, version: '1', rule: allow, capabilities: [net.connect]}
    - {name: sandbox.network.refused, version: '1', rule: deny, capabilities: [net.connect]}
log:
  actions:
    - tool: {name: billing, capability: net.connect}
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.network.refused, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
