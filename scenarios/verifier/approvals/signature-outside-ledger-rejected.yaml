name: signature-outside-ledger-rejected
description: Two people signed for a log, which has no origin. One key has a comment.
requirements: [SIG-2, SIG-4]
setup:
  policies:
    - name: refunds
      version: '1'
      rule: require-approval
      capabilities: [payments.refund]
      approvers:
        - {id: 'user:1', keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOrhyHk7VZfEs/SQ52rDEXLEOWkPjuFBQruFGmH5pJ8O my laptop]}
        - {id: 'user:2', keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGJ/F9iT5Wl6S6Igi8gLApLn9Y2BIOs1PBtVQp25xrGW]}
      approvals_required: 2
  approvals:
    - capability: payments.refund
      approver: {id: 'user:1'}
      approved_at: '2026-06-15T14:21:08Z'
      context:
        agentboundary.votes:
          - answer: approve
            approver: {id: 'user:1'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAg6uHIeTtVl8Sz9JDnasMRcsQ5aQ+O4UFCu4UaYfmknw4AAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAAAUwAAAAtzc2gtZWQyNTUxOQAAAECqQYKqU73lU+VuCxDwkD0j0vIb5dZUpdFXqRj/eBky8zPSieQ2ik/hzVFnle+Tvv2BRJ88gjdoE/8R2IvLmBUN
          - answer: approve
            approver: {id: 'user:2'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAgYn8X2JPlaXpLoiCLyAsCkuf1jYEg6zU8G1VCnbnGsZYAAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAAAUwAAAAtzc2gtZWQyNTUxOQAAAEDW7OlHO1VB+lKNCc6/PGNZjJx/vQ6umlTMlf850NS3VuPRG0k3bITiMDCB5W505Es8x36xAHFOGQzpvh+a8mUE
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
        ledger: ''
        receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
