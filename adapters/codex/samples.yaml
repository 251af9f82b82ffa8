title: Codex
packages: ["@openai/codex 0.177.4"]
samples:
  - forms: [[session.jsonl]]
    origin: run
    about: >-
      Made by `record_sessions.py`: a patch, a command that fails, one that a hook stops, invalid input, and a
      command that fails in the background.
    calls: {success: 3, failure: 2, blocked: 2}
