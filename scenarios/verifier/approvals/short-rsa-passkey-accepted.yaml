name: short-rsa-passkey-accepted
description: The passkey is an RSA key of 1,024 bits.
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
              key: 'passkey example.test https://example.test pAEDAzkBACBYgMpokN0VqKInVMmIoygwWr2Ell9LbKMNo91ZRsnf0xS_vzyhHJcreY5GXDjGA66FIwZ0XP6hO2MnvHHzhj9kiTyuBLbm84yxKHq4n2QRmoqH0SYOiTKXNO2vwb0DevNlMDkel5s9yEYNq8Sw2Djna8F0mjsQSFnw2vTbv-0hG8UTIUMBAAE'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiQnctWkpZbFMtRXRJMnFMWjh0WEtId2daYlJWV0dqZ1c5bVdwRmtDUEx3WSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAA
              signature: DkH-MB9CHfiE-6WuMTl1ROecWgEa3V3zklNNyD97lMzW-2jb7WckgEF1bScgmr-baGVI1M5DWY-jEs7fv2_FduoRqQyMghdFz9522Lx8fHWF1vlIg6XDiw3mpg9nf0tb0QbgSQTOI3SoI8b2ilhiRKlvHbUvg3Zae5YAHFBOT5s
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
