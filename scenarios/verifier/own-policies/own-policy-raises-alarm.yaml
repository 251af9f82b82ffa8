name: own-policy-raises-alarm
description: Each receipt names a policy of its producer, which the approved set does not include.
requirements: [LOG-14]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - tool: {name: billing, capability: agent.hooks}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.agent, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: agent.transcript}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.agent, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: sandbox.exec}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.commands, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: sandbox.denials}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.denials, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: git.commit}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.git, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: git.ref}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.git, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: net.connect}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.network, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: net.allow}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.network.ask, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: net.accept}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.network.published, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: net.connect}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.network.refused, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: fs.delete}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: fs.list}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: fs.read}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: fs.stat}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: fs.write}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: payments.payout}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: agentboundary.observe-only, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: payments.payout}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: agentboundary.unanswered.refunds, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
