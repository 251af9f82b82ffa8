name: approval-by-users-key-rejected
description: The approver signed with the key that the user knows to be theirs.
requirements: [SIG-10]
setup:
  policies:
  - name: refunds
    version: '3'
    rule: require-approval
    capabilities: [payments.refund]
    approvers:
    - id: user:finance-lead
      keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILR+T9UUZ6iwu27sIw4htYnJoDjZ/CO8hP+Sco6OiiNZ]
  approvals:
  - capability: payments.refund
    approver: {id: 'user:finance-lead'}
    approved_at: '2026-06-15T14:21:08Z'
    context:
      agentboundary.votes:
      - answer: approve
        approver: {id: 'user:finance-lead'}
        signature: U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAgtH5P1RRnqLC7buwjDiG1icmgONn8I7yE/5Jyjo6KI1kAAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAAAUwAAAAtzc2gtZWQyNTUxOQAAAECDd88PJhX4V1RZhs5MEdyil7pski0238IhIeETMKWHuQi41bZizAcSyck0H0dEBR51mUhuzV9uCeudB2KkcQMB
        time: '2026-06-15T14:21:08Z'
      arguments_hash: a1ca4b7ae39a12085da25129c1128350f07d9b5e904b4c3b99cbad3c1ac78501
      ledger: example.test/ledger
      receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger:
    trust: []
    trust_file:
      keys: [{key: holder, owner: Payments}]
      approvers:
        - id: "user:finance-lead"
          keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILR+T9UUZ6iwu27sIw4htYnJoDjZ/CO8hP+Sco6OiiNZ]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
