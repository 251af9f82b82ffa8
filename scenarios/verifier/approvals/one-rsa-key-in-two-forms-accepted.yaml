name: one-rsa-key-in-two-forms-accepted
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
            signature: U1NIU0lHAAAAAQAAARcAAAAHc3NoLXJzYQAAAAMBAAEAAAEBAJsQ1AKT3qe4T6pS82weKFY3XqmcHwE6WzxsAuwee7RfHijJNoMNfsfA4tKP3WNv9VOqTD/eUydZCt10DXjFHmdGB3N8prbJ/ra1BMVdJ3HauYavtEQOAcs+HQdM0IBFhG881mNxAL/hgJ+1ubdWiP1HVLQqLPIzF8QU5EXHo33/95djOHPaEfdvNQTmCN5uXC7p3wIlPa4fxEADSeLQRqUCen9Wdtni9WUUueT6x1XQduqdCH21pQKECsQWdRuM/WEBuylsd2atE2Zk+KWJvF6+A6kshbY8/isIiPfPG88PIxcmNoRmqIDYFH43mF4PtKE4cB19R1BZqHqyVHVuH0sAAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAABFAAAAAxyc2Etc2hhMi01MTIAAAEAZpA8eaa7pHW+vjag0AWElNE0OnyrxNmIWr1jSQgYNOAbvQrYtTqg5xkiL5Jd7C5mOqnSA0dJ3dMVHGXohHQ3pRxyV7+YHODnxvdgcHb2GC8YFKzx9M88m+k3vzkVJaWvUNAssb27GJWkGZRf1JzC49ODsd02QciHomvEPJXFpJbIgrWXdmOCnY0ReBPZ+UI7S2Z0jgkUzmyPKPPAHPeuikl8Z8+O4mc99fKgoHaP4gBRZ/6OiAnNGaX6NTtrcYUMfWREHzvcoNsRm+zWsdMtsp54xxlrCEylpybv5FMC/3qUgtnlNpRSugL7nJnTjLsu/u5yF5q6DJEEFQYgeODQtg==
          - answer: approve
            approver: {id: 'user:2'}
            time: '2026-06-15T14:21:08Z'
            signature:
              key: 'passkey example.test https://example.test pAEDAzkBACBZAQCbENQCk96nuE-qUvNsHihWN16pnB8BOls8bALsHnu0Xx4oyTaDDX7HwOLSj91jb_VTqkw_3lMnWQrddA14xR5nRgdzfKa2yf62tQTFXSdx2rmGr7REDgHLPh0HTNCARYRvPNZjcQC_4YCftbm3Voj9R1S0KizyMxfEFORFx6N9__eXYzhz2hH3bzUE5gjeblwu6d8CJT2uH8RAA0ni0EalAnp_VnbZ4vVlFLnk-sdV0HbqnQh9taUChArEFnUbjP1hAbspbHdmrRNmZPilibxevgOpLIW2PP4rCIj3zxvPDyMXJjaEZqiA2BR-N5heD7ShOHAdfUdQWah6slR1bh9LIUMBAAE'
              client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiSzhSNFZHT1VIMlVFMm50QXEya0lCVzRqdm9mSmcwbUF0ZHVnWk9haWF4SSIsIm9yaWdpbiI6Imh0dHBzOi8vZXhhbXBsZS50ZXN0IiwiY3Jvc3NPcmlnaW4iOmZhbHNlfQ
              authenticator_data: myY_vLWJhTE3sz3cr6W8xUA0ZOrU2nZtD4GTSL-NRywBAAAAAA
              signature: HXNhow34HvtrcnJLoQT_1uWf9kb3P-cE1UC65V21tYtP6S9dk4mdGJAFcJEWq1EkFfEse7KfsTuWl5S3pW_H0dlYT5HLV9P9wUm0shLnd7ICtYZh2gaSmQrLvv1-6BNqvS3qV7DKESjuvYgOTUfiSdzGTP0CmYtXPfxiqKP7wacczCsOLe-pUWmKFsmoL31Mzn_taCHuT9bgurfasf_wMuXdWD--mexemu8LiAzFsHvbuU32snQpz8MQnt9c-gU0fIDQXTx5SLYUf02lrGjFLg_fy5onmvvbBIhfdeNHVyEB1rjMftxXjnEFgrhvUVvYie45idO3cPYDreOYOyYc-A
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
