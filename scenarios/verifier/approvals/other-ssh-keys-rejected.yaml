name: other-ssh-keys-rejected
description: Three approvers signed, with ECDSA, RSA and a security key.
requirements: [SIG-4, SIG-5, SIG-8]
setup:
  policies:
  - name: refunds
    version: '3'
    rule: require-approval
    capabilities: [payments.refund]
    approvers:
    - id: user:finance-lead
      keys: [ecdsa-sha2-nistp384 AAAAE2VjZHNhLXNoYTItbmlzdHAzODQAAAAIbmlzdHAzODQAAABhBN8AwIii09Yv9B/SkL/Zfp2H+4qEnRUf75qkEOiqrCg8QVgfDPPqzeFLB1wtHQnHD3tf/l9v5w4nPZ2uf4Z+crsbskfzaRKVD+9unVVxquE7vj9BH/c3qAoLqBFz75f4RA==]
    - id: user:controller
      keys: [ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQDIoaBQ7MOyxz7MRfL8OaERnRfeyBoChrhYTjiwsrZykOwemEeS60nKr2lzzxpWr+kMu1Ylub2gb7ZwWfZtxvEsJcCmHuRpLpXMJ2df5/5vD6bplXsbZfKimRp6EIh3zAoVag9EZm02G22pLnYpptRicnW5iY7k30mByf1zgZVOomZK8JohaVUA9Ps1GkheXeusKqQj7HNH0hGKVEjvyIOxey82co7ygEHcgJYjEdb9uYa2Q/118gmfJZfE8HcEGhqEQHf+oPilVwaAZx17AM2cH3gfv2gkAYkP+yKb5Gw5SBh+dSLXscx2cecCa9HjmfmXPAVBlyo8p46Pc/Ux8BtH]
    - id: user:treasurer
      keys: [sk-ssh-ed25519@openssh.com AAAAGnNrLXNzaC1lZDI1NTE5QG9wZW5zc2guY29tAAAAIODI0kbqzsAT/i8CmRbGz8wq7FntiWlSHybINJdf/DY9AAAABHNzaDo=]
    approvals_required: 3
  approvals:
  - capability: payments.refund
    approver: {id: 'user:finance-lead'}
    approved_at: '2026-06-15T14:21:08Z'
    context:
      agentboundary.votes:
      - answer: approve
        approver: {id: 'user:finance-lead'}
        signature: U1NIU0lHAAAAAQAAAIgAAAATZWNkc2Etc2hhMi1uaXN0cDM4NAAAAAhuaXN0cDM4NAAAAGEE3wDAiKLT1i/0H9KQv9l+nYf7ioSdFR/vmqQQ6KqsKDxBWB8M8+rN4UsHXC0dCccPe1/+X2/nDic9na5/hn5yuxuyR/NpEpUP726dVXGq4Tu+P0Ef9zeoCguoEXPvl/hEAAAAGWFnZW50Ym91bmRhcnktYXBwcm92YWwtdjEAAAAAAAAABnNoYTUxMgAAAIQAAAATZWNkc2Etc2hhMi1uaXN0cDM4NAAAAGkAAAAxAK2jAc2J5fRJrnTS8tAmIoEshGx9uafvbYW2Vi/fTO6v1dsZ+lOzGP8gClHM1RVOiAAAADA6PsHAjobWu0xrrljJCrH4WKnwPhz1oDQK46eoVICTmLC3ZhWmf56gW2ii87zQqQg=
        time: '2026-06-15T14:21:08Z'
      - answer: approve
        approver: {id: 'user:controller'}
        signature: U1NIU0lHAAAAAQAAARcAAAAHc3NoLXJzYQAAAAMBAAEAAAEBAMihoFDsw7LHPsxF8vw5oRGdF97IGgKGuFhOOLCytnKQ7B6YR5LrScqvaXPPGlav6Qy7ViW5vaBvtnBZ9m3G8SwlwKYe5GkulcwnZ1/n/m8PpumVextl8qKZGnoQiHfMChVqD0RmbTYbbakudimm1GJydbmJjuTfSYHJ/XOBlU6iZkrwmiFpVQD0+zUaSF5d66wqpCPsc0fSEYpUSO/Ig7F7LzZyjvKAQdyAliMR1v25hrZD/XXyCZ8ll8TwdwQaGoRAd/6g+KVXBoBnHXsAzZwfeB+/aCQBiQ/7IpvkbDlIGH51ItexzHZx5wJr0eOZ+Zc8BUGXKjynjo9z9THwG0cAAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAABFAAAAAxyc2Etc2hhMi01MTIAAAEAWdbUWR0wrdDg7zqhUIA6w3W5QtijUdeuYlBfgKa9rTywAeNnKiMFW+SskN4vdbFzfy4gZpuQI0/tbUCoDxFSvU3252N/6Q5dK0TVaJXf+yki5oemfwmWQmhInkqeP79WDDnyopeW7/rViITHijoIYcItq4iTDqwN3c1Ha9PKN9d5mKdxpsMQoKW7MbJZF75oQtghWtJ+KJ21KBzY+cRLO2wdBC5PiVG7QbFzhfZVqq5F5CMKqvrQOLZpGDAHM5jUlF2t1N42/p/WPngh2IabzKs5FjBNxQIbdEe8AT2/YBWtNw9IAXI/7HXnS6h4iNcjomdJTXROAk8mrM+hxtgrdA==
        time: '2026-06-15T14:21:08Z'
      - answer: approve
        approver: {id: 'user:treasurer'}
        signature: U1NIU0lHAAAAAQAAAEoAAAAac2stc3NoLWVkMjU1MTlAb3BlbnNzaC5jb20AAAAg4MjSRurOwBP+LwKZFsbPzCrsWe2JaVIfJsg0l1/8Nj0AAAAEc3NoOgAAABlhZ2VudGJvdW5kYXJ5LWFwcHJvdmFsLXYxAAAAAAAAAAZzaGE1MTIAAABnAAAAGnNrLXNzaC1lZDI1NTE5QG9wZW5zc2guY29tAAAAQEnJRl9x9Ta+V2JiepaP2j9sg4UMUpwjBXJmmtbEe3mh4L0LP13IFJHxXcRpuHht/TQis/JU7x/RFDxT46lU2goBAAAABw==
        time: '2026-06-15T14:21:08Z'
      arguments_hash: a1ca4b7ae39a12085da25129c1128350f07d9b5e904b4c3b99cbad3c1ac78501
      ledger: example.test/ledger
      receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions:
  - tool: {name: billing, capability: payments.refund}
    arguments: {order: A-1042, cents: 2500}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
