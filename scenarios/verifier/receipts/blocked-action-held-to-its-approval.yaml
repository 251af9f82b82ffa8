name: blocked-action-held-to-its-approval
description: The approval names another action, and this one did not run on it.
requirements: [ERR-15]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals:
    - capability: payments.refund
      approver: {id: 'user:finance-lead'}
      approved_at: '2026-06-15T14:21:08Z'
      context:
        receipt_id: 668c89d7-48f0-85bb-bdb1-7e9f533f6c46
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
action:
  tool: {name: billing, capability: payments.refund}
  inject: [{op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: []
