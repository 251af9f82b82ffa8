version: 1
keys:
- key: agentboundary/668271febb93+61d70af8+ATLKb1sxVSYQ7NThZ4uZIw9ABZnsGakv7cEEAQGMQ25B
  owner: Payments
ledgers:
- origin: agentboundary/668271febb93/9d4055f9f70f8d3b004c65b8
  owner: Payments
  checkpoint: earlier-checkpoint
witnesses:
- key: witness/08df59209a44+4bb74b3b+BHpFmURXKuqv45MZIbLhp8joQ40EWSgMCKZFXlz90oXC
  list: witness
quorum: 1
time_authorities:
- certificate: time-authority.pem
anchored_within_seconds: 900
approvers:
- id: user:ana
  keys:
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPaPvk19GgFeI7TIMF9bkzZBdSTqz/7OpT8N4hFUR6yg user:ana
policies:
- policies-first.json
- policies-second.json
