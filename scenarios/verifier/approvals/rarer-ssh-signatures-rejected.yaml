name: rarer-ssh-signatures-rejected
description: Five people signed, with P-256, P-521, a P-256 security key, and RSA with each SHA-2 hash.
requirements: [SIG-4, SIG-8]
setup:
  policies:
    - {name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund], approvals_required: 5}
  approvals:
    - capability: payments.refund
      approver: {id: 'user:1'}
      approved_at: '2026-06-15T14:21:08Z'
      context:
        agentboundary.votes:
          - answer: approve
            approver: {id: 'user:1'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAAGgAAAATZWNkc2Etc2hhMi1uaXN0cDI1NgAAAAhuaXN0cDI1NgAAAEEEOpgHp4+K0XNyp2Kyk285S2xL3hPh+61Kto6ZcTAXgWTXAm6Tx2gldHOj9p1qO4w727dyHhnvc2DczN8oWb4RlwAAABlhZ2VudGJvdW5kYXJ5LWFwcHJvdmFsLXYxAAAAAAAAAAZzaGEyNTYAAABkAAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAABJAAAAIQDPOImUZ6JIgd6Qy0ij/G05nGfPLiziNi76BWg+CBfulAAAACAfywOvb9LOJ+f6DF34s04Y1HCsdLvWsgUYDgygKN1cLQ==
          - answer: approve
            approver: {id: 'user:2'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAAKwAAAATZWNkc2Etc2hhMi1uaXN0cDUyMQAAAAhuaXN0cDUyMQAAAIUEAc+B/XJVyhKgSH5SBsXgubgmbYseIL1N9VaYRnRGbjqo+UlVserBoJ+9eDwsXiwqPjF0abxvhycaGazGqbYNHyKVAHI7gTj8V+JPZBDcGDyN3WA/f8eNsEvVw1RjKmKmr4n8fGkhVnleME8eEPJPw3JJCKDWC7EJGkM9tv4KIoVzUVKPAAAAGWFnZW50Ym91bmRhcnktYXBwcm92YWwtdjEAAAAAAAAABnNoYTUxMgAAAKcAAAATZWNkc2Etc2hhMi1uaXN0cDUyMQAAAIwAAABCASmJ61v9H2/QkY+i2OXvyakivEN2zg8tRthRr3du9ZW//iNxCaVm9FdOEDim5o/HFDoPUWCdCj82PCk91PYQM+TfAAAAQgHPOfxJF2dai30b8hD90ZZusmtgBBGXb0Ot272wyanUbCdVOn8ngF5KkKBjDoLF5yoGjda0v23llHx36zMnKDzfaw==
          - answer: approve
            approver: {id: 'user:3'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAAH8AAAAic2stZWNkc2Etc2hhMi1uaXN0cDI1NkBvcGVuc3NoLmNvbQAAAAhuaXN0cDI1NgAAAEEE3jFX5pqTgO2iySkdQjaZpR4LK+f0sVEQQN1QM9/GNh7cRyUhMOzCG3XBf3OVeWvWAeXPNxw8UB6B8j5655JbxgAAAARzc2g6AAAAGWFnZW50Ym91bmRhcnktYXBwcm92YWwtdjEAAAAAAAAABnNoYTUxMgAAAHkAAAAic2stZWNkc2Etc2hhMi1uaXN0cDI1NkBvcGVuc3NoLmNvbQAAAEoAAAAhAIxnrTp5mNDjSd11P52wBcobuiaIvvPCHNqc4rnWpBKQAAAAIQCjLPkRkQn66UxqUXD8r4j1rG1rKyvd9F93VPPOJNZblQUAAAAH
          - answer: approve
            approver: {id: 'user:4'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAARcAAAAHc3NoLXJzYQAAAAMBAAEAAAEBAJsQ1AKT3qe4T6pS82weKFY3XqmcHwE6WzxsAuwee7RfHijJNoMNfsfA4tKP3WNv9VOqTD/eUydZCt10DXjFHmdGB3N8prbJ/ra1BMVdJ3HauYavtEQOAcs+HQdM0IBFhG881mNxAL/hgJ+1ubdWiP1HVLQqLPIzF8QU5EXHo33/95djOHPaEfdvNQTmCN5uXC7p3wIlPa4fxEADSeLQRqUCen9Wdtni9WUUueT6x1XQduqdCH21pQKECsQWdRuM/WEBuylsd2atE2Zk+KWJvF6+A6kshbY8/isIiPfPG88PIxcmNoRmqIDYFH43mF4PtKE4cB19R1BZqHqyVHVuH0sAAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAABFAAAAAxyc2Etc2hhMi0yNTYAAAEAL5hXpDnOvA9NU2zeQ9PIVTPo/4nsnXp/6za0HR63SHYoGmueSF22f2ekdm4B98rltjZXet+IOJu/SpZWBPgTFdz2JR6mct5ovTv9rA4EzHc5HRx87faRghnRZZCuDftbB7RUpr6CblwmZ3Zs2kmcFpdBHDPA4G1KTunVu8Ohpg1TvqVRKoAGnaCiGqeCClKeiAHr1JNVTLzYKSfpwq3WD9X48DS/kRdRaL6ygYKXfkY6Q8a7e9h+qfeRr/r/vFKi56L/a3O6UIyKKn+DpRk2gwgonZzFQN7LGAkzi0nFq3JYftnnJqSPAbcZql7ZdNfzibFHQ6HWSeZlkdJZdvkzLg==
          - answer: approve
            approver: {id: 'user:5'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAARcAAAAHc3NoLXJzYQAAAAMBAAEAAAEBAJEQ7yJBGX6XT0vae9fLgo1gZ+GMUJXLZO/Fpdkl0Mp9StctQwjFBTdA5ldA1WoZTgbUCYOpdPeyhYFXdXdjYi86eWbjfGJ5JNkRlgx6xEqCX7919kRDVx/cv+l8G/+i0UAczqRDMJa6ZcIfq7mfId+Uo6RoKwRGlDn8Xw5s5rAVUBEjKMXshEX5o2piuflwHlRmHXziPZPJtyHwhls3/L4Nlc65RwmEzs3UHn41NUWRAW9KhuSHIaHvnlacxNshkNa5J6hZGZWtSmzhF/P+CGlbdTM7vLbMZ5qwrjkvwcR4bCzSF/HQiHcKcbPDZebeuwGWKE6LlrS67Q/bUMtvZ7sAAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAABFAAAAAxyc2Etc2hhMi01MTIAAAEAQDGq2Bo9vUMPYiCXz7nmyP0n0TXb0LH9D07FTk6NPEK9VRZeoaUhTX9morYDY6eeAqOQjirJ9zlrwfSZ8Gi4xUI3bMXotV+jSwHG0eXWLHlhxBAcH8LCwWAZrd5iwQDazcwmA2uC/fiaJnBdJlHy/xOQlrWZ5WkmguojA+QXuGLUBfuHryhxRML7HcdpkRDCyk9RYhhCKHhRkTlkdq1kSMOunYoZ1ThH7ODSMy9MwJPZ4m4Av7d3Wvm8SymwEh8DBFbLuqCDFls/UF0sunV2zFNzfmvWA8br4B9HqeLLaWK7xhiP3WETu3ReN9VWUw77fRGPJXsUNc7n3U4kQhGi5Q==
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
