name: other-passkeys-rejected
description: Three people signed, with EdDSA, RS256 and ES256. Counters do not matter, and a key may have a comment.
requirements: [SIG-4, SIG-5, SIG-8]
setup:
  policies:
    - name: refunds
      version: '1'
      rule: require-approval
      capabilities: [payments.refund]
      approvers:
        - {id: 'user:1', keys: ['passkey example.test https://example.test pAEBAycgBiFYIOrhyHk7VZfEs_SQ52rDEXLEOWkPjuFBQruFGmH5pJ8O on my phone']}
        - id: 'user:2'
          keys:
            - 'passkey example.test https://example.test pAEDAzkBACBZAQCbENQCk96nuE-qUvNsHihWN16pnB8BOls8bALsHnu0Xx4oyTaDDX7HwOLSj91jb_VTqkw_3lMnWQrddA14xR5nRgdzfKa2yf62tQTFXSdx2rmGr7REDgHLPh0HTNCARYRvPNZjcQC_4YCftbm3Voj9R1S0KizyMxfEFORFx6N9__eXYzhz2hH3bzUE5gjeblwu6d8CJT2uH8RAA0ni0EalAnp_VnbZ4vVlFLnk-sdV0HbqnQh9taUChArEFnUbjP1hAbspbHdmrRNmZPilibxevgOpLIW2PP4rCIj3zxvPDyMXJjaEZqiA2BR-N5heD7ShOHAdfUdQWah6slR1bh9LIUMBAAE'
        - id: 'user:3'
          keys:
            - 'passkey example.test https://example.test pQECAyYgASFYIDqYB6ePitFzcqdispNvOUtsS94T4futSraOmXEwF4FkIlgg1wJuk8doJXRzo_adajuMO9u3ch4Z73Ng3MzfKFm-EZc'
      approvals_required: 3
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
              key: 'passkey example.test https://example.test pAEBAycgBiFYIOrhyHk7VZfEs_SQ52rDEXLEOWkPjuFBQruFGmH5pJ8O'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiQnctWkpZbFMtRXRJMnFMWjh0WEtId2daYlJWV0dqZ1c5bVdwRmtDUEx3WSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAA
              signature: pQdcIgnBQefUBSo1lX4VwcMVwNa8wRT5vS6dNtOT96szP_yG6Gw0qxhbB__Xz2t4jpM-kMeexJ9Wm_D3kOCvDA
          - answer: approve
            approver: {id: 'user:2'}
            time: '2026-06-15T14:21:08Z'
            signature:
              key: 'passkey example.test https://example.test pAEDAzkBACBZAQCbENQCk96nuE-qUvNsHihWN16pnB8BOls8bALsHnu0Xx4oyTaDDX7HwOLSj91jb_VTqkw_3lMnWQrddA14xR5nRgdzfKa2yf62tQTFXSdx2rmGr7REDgHLPh0HTNCARYRvPNZjcQC_4YCftbm3Voj9R1S0KizyMxfEFORFx6N9__eXYzhz2hH3bzUE5gjeblwu6d8CJT2uH8RAA0ni0EalAnp_VnbZ4vVlFLnk-sdV0HbqnQh9taUChArEFnUbjP1hAbspbHdmrRNmZPilibxevgOpLIW2PP4rCIj3zxvPDyMXJjaEZqiA2BR-N5heD7ShOHAdfUdQWah6slR1bh9LIUMBAAE'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiSzhSNFZHT1VIMlVFMm50QXEya0lCVzRqdm9mSmcwbUF0ZHVnWk9haWF4SSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAQ
              signature: VEp5kkBhNPGlC1W78M_54w4mfTH-fxgpudSNBl3TgMGVx-vHKoKQRh2zu66FFbX4aF0ZEKWKYBvltoaGF_fkNmYHTmSJItOq4gI5ktz4E4lYZRlpF7ANqslZa_4pwcV8iw7z58ZG8iS90d8A-0mQH4M6HUMPMzxUMsyodzlKAsvV9kTCkBDD0bKdwRS1Py5dgEvXKtI4nZ4V0E6AKLe0bv7IyOfCemHdJXF2o3psJeVkdDE1X8A0-GughloF5gkt0e2_Y7lOuJHjdS_9PrG5wsDguNnJ8YvDwGb7ldUMzCIkbPdn8BEPfW8_ZZ3v6eJldZZK7u_ljbat6qwOCbqfQA
          - answer: approve
            approver: {id: 'user:3'}
            time: '2026-06-15T14:21:08Z'
            signature:
              key: 'passkey example.test https://example.test pQECAyYgASFYIDqYB6ePitFzcqdispNvOUtsS94T4futSraOmXEwF4FkIlgg1wJuk8doJXRzo_adajuMO9u3ch4Z73Ng3MzfKFm-EZc'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiTkUweTVZaG03U3pSOWloVnp3ZWtZOEF4X1RHTUl5YmFRLW41ZFlaSzZkQSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAA
              signature: MEUCID6uERwT3BYUXKXzuVf8BSo1LDiCVP0He4VcYtm5i_WaAiEA5Tf07xA8eotMjiA87XVmC7vNtVAODq8CS7YpNZEN8Ds
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
        ledger: example.test/ledger
        receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
