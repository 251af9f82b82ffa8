title: Gemini CLI
packages: ["@google/gemini-cli 0.72.0"]
samples:
  - forms: [[session.jsonl]]
    origin: run
    about: >-
      Made by `record_sessions.py`: a write, a command that fails, one that a hook stops, invalid input, and a
      command in the background, whose end is not logged.
    calls: {success: 3, failure: 1, blocked: 2, unknown: 1}
