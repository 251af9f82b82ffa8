title: Claude Code
packages: [claude-agent-sdk 0.2.205, Claude Code 2.1.358]
samples:
  - forms: [[transcript.jsonl]]
    origin: run
    about: >-
      A scripted model on loopback, with a callback that answers the prompts. Lines other than `user` and
      `assistant` were dropped or cut down to their type.
    calls: {success: 3, failure: 1, blocked: 2, approved: 2}
  - forms: [[refusals.jsonl, refusals-subagent.jsonl], [sdk-stream.jsonl]]
    origin: run
    about: >-
      Parallel calls, a path rule, invalid input, an unknown tool, a rewritten input, hook decisions and a
      subagent, as transcripts and as the SDK's stream. Cut down likewise; the folder's name and the subagent's
      report were replaced.
    calls: {success: 5, blocked: 4, approved: 1}
  - forms: [[session.jsonl]]
    origin: run
    about: >-
      Made by `record_sessions.py`: a command that fails, one that a hook stops, invalid input, and a command
      that fails in the background.
    calls: {success: 3, failure: 2, blocked: 2}
