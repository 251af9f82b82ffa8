title: Cloudflare Agents
packages: ["@cloudflare/ai-chat 0.12.2", agents 0.29.0, ai 7.1.21]
samples:
  - forms: [[messages.json, observability.jsonl]]
    origin: run
    about: A scripted model on local workerd; the `get-messages` response and the observability events.
    calls: {success: 2, failure: 1, blocked: 1, approved: 1}
  - forms: [[approval_audit.json, workflows.json]]
    origin: constructed
    about: Rows of the documentation's example table `approval_audit`, and of `cf_agents_workflows`.
    calls: {success: 1, blocked: 1, approved: 1}
  - forms: [[other-states.json]]
    origin: constructed
    about: A denial with its own message, an automatic denial, the older guide's answer, and calls that wait.
    calls: {success: 1, blocked: 3, pending: 2}
