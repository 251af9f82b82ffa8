title: LangSmith
packages: [langsmith 0.18.5, langchain 1.7.1]
samples:
  - forms: [[runs.jsonl], [command-line.jsonl], [bulk-export.parquet]]
    origin: run
    about: >-
      A scripted model with `HumanInTheLoopMiddleware`. The SDK's uploads were caught on loopback and merged by
      run id; traceback paths were shortened and `platform` removed. The other two forms were converted from that.
    calls: {success: 2, failure: 1, blocked: 1, approved: 1}
  - forms: [[parallel-decisions.jsonl]]
    origin: run
    about: Made in the same way. Five calls at once; an edit, an approval, a rejection, a response and a handled error.
    calls: {success: 2, failure: 1, blocked: 2, approved: 2, pending: 1}
  - forms: [[per-call-decisions.jsonl]]
    origin: run
    about: Made in the same way, with `interrupt_mode="per_call"`.
    calls: {success: 1, blocked: 1, approved: 1, pending: 1}
  - forms: [[nested.json]]
    origin: run
    about: Two tools below a traced function, as the SDK's `Run` with `child_runs`.
    calls: {success: 1, failure: 1}
  - forms: [[hidden.jsonl]]
    origin: run
    about: The same calls, uploaded with `hide_inputs` and `hide_outputs`.
    calls: {unknown: 2}
  - forms: [[query-v1.json], [query-v2.json]]
    origin: constructed
    about: The tool runs of `runs.jsonl` as pages of the two query APIs, v2 through the SDK's typed model.
    calls: {success: 2, failure: 1}
  - forms: [[gateway.json]]
    origin: constructed
    about: LLM Gateway runs, after the documentation alone.
    calls: {success: 1, failure: 1, blocked: 1}
