name: one-ed25519-key-in-two-forms-accepted
description: One key signed both votes, as an SSH key and as a passkey.
requirements: [SIG-8]
setup:
  policies:
    - {name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund], approvals_required: 2}
  approvals:
    - capability: payments.refund
      approver: {id: 'user:1'}
      approved_at: '2026-06-15T14:21:08Z'
      context:
        agentboundary.votes:
          - answer: approve
            approver: {id: 'user:1'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAg6uHIeTtVl8Sz9JDnasMRcsQ5aQ+O4UFCu4UaYfmknw4AAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAAAUwAAAAtzc2gtZWQyNTUxOQAAAEC1u0jqyTw3yrf9Tp0v+rp/KWnTeFN6OVuTQmbz9fy0HA1ORqYl+2DOvAiTU03n6wqKMqJ5pnM0Il6/Z6tzwtgL
          - answer: approve
            approver: {id: 'user:2'}
            time: '2026-06-15T14:21:08Z'
            signature:
              key: 'passkey example.test https://example.test pAEBAycgBiFYIOrhyHk7VZfEs_SQ52rDEXLEOWkPjuFBQruFGmH5pJ8O'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiSzhSNFZHT1VIMlVFMm50QXEya0lCVzRqdm9mSmcwbUF0ZHVnWk9haWF4SSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAA
              signature: fFO0cjGM1iW8tKHj1k0wwqcRYojfWe82lWst5HWqOV9vuXW_00z2teL9g3F1phxax92VatCj99DE3X-rk4S4AQ
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
        ledger: example.test/ledger
        receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_TOO_FEW]
