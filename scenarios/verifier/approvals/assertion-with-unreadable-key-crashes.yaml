name: assertion-with-unreadable-key-crashes
description: The passkey in the assertion is no COSE key.
requirements: [SIG-4]
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals:
    - capability: payments.refund
      approver: {id: 'user:1'}
      approved_at: '2026-06-15T14:21:08Z'
      context:
        agentboundary.votes:
          - answer: approve
            approver: {id: 'user:1'}
            time: '2026-06-15T14:21:08Z'
            signature:
              key: 'passkey example.test https://example.test pQ'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiQnctWkpZbFMtRXRJMnFMWjh0WEtId2daYlJWV0dqZ1c5bVdwRmtDUEx3WSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAA
              signature: pQdcIgnBQefUBSo1lX4VwcMVwNa8wRT5vS6dNtOT96szP_yG6Gw0qxhbB__Xz2t4jpM-kMeexJ9Wm_D3kOCvDA
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
        ledger: example.test/ledger
        receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_SIGNATURE_INVALID]
