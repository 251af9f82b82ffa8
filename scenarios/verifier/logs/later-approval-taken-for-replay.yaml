name: later-approval-taken-for-replay
description: One person approved twice with no context, at different times.
requirements: [ERR-6]
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals:
    - {capability: payments.refund, approver: {id: 'user:finance-lead'}, approved_at: '2026-06-15T14:21:08Z'}
    - {capability: payments.refund, approver: {id: 'user:finance-lead'}, approved_at: '2026-06-15T14:22:08Z'}
log:
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
