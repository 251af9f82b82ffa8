title: Anthropic Managed Agents
packages: [anthropic 2.25.0]
samples:
  - forms: [[events.json]]
    origin: constructed
    about: One page of events, each validated and serialised by the SDK's typed models. Ids and times are made up.
    calls: {success: 3, failure: 1, blocked: 1, approved: 1}
  - forms: [[session.json, newest-first-1.json, newest-first-2.json]]
    origin: constructed
    about: >-
      Two pages in descending order, made in the same way: policy denials, a self-hosted result, a subagent's
      request and a call that waits. The session object has only the members that the adapter reads.
    calls: {success: 2, blocked: 3, approved: 1, pending: 1}
