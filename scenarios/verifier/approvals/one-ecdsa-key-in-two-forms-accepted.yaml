name: one-ecdsa-key-in-two-forms-accepted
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
            signature: U1NIU0lHAAAAAQAAAGgAAAATZWNkc2Etc2hhMi1uaXN0cDI1NgAAAAhuaXN0cDI1NgAAAEEEOpgHp4+K0XNyp2Kyk285S2xL3hPh+61Kto6ZcTAXgWTXAm6Tx2gldHOj9p1qO4w727dyHhnvc2DczN8oWb4RlwAAABlhZ2VudGJvdW5kYXJ5LWFwcHJvdmFsLXYxAAAAAAAAAAZzaGE1MTIAAABjAAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAABIAAAAIFjbhTVdRxI+2MbJwxIaZ3TSt51t6It6KwFQzEep2M3sAAAAIDUJLxwS6HanhM6USoj0uj/qXunSznIQq4TaWNr4S+3o
          - answer: approve
            approver: {id: 'user:2'}
            time: '2026-06-15T14:21:08Z'
            signature:
              key: 'passkey example.test https://example.test pQECAyYgASFYIDqYB6ePitFzcqdispNvOUtsS94T4futSraOmXEwF4FkIlgg1wJuk8doJXRzo_adajuMO9u3ch4Z73Ng3MzfKFm-EZc'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiSzhSNFZHT1VIMlVFMm50QXEya0lCVzRqdm9mSmcwbUF0ZHVnWk9haWF4SSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAA
              signature: MEUCIQCAbRczaHglOBjJpbKi1LsR7eBlzNxke7fY-l-xsEoNJQIgMzZv0y_fjJDzSxLexYQP8ilplu0L6inq9r-ntULGP18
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
