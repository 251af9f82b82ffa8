"""Writes samples/runs.jsonl in the forms that only LangSmith's service makes: `trace export --full` and Parquet."""

import json
from datetime import datetime
from pathlib import Path

import pyarrow
import pyarrow.parquet

SAMPLES = Path(__file__).parent.parent / "samples"
runs = [json.loads(line) for line in (SAMPLES / "runs.jsonl").read_text().splitlines()]
lines, rows = [], []
for run in runs:
    common = {key: run.get(key) for key in ("trace_id", "name", "run_type", "parent_run_id", "error")}
    common["status"] = "error" if run.get("error") else "success"
    times = {key: datetime.fromisoformat(run[key]).replace(tzinfo=None) for key in ("start_time", "end_time")}
    line = {"run_id": run["id"], **common, "custom_metadata": run["extra"]["metadata"]}
    line |= {key: run.get(key) or None for key in ("inputs", "outputs")}
    lines.append(line | {key: time.isoformat() + "Z" for key, time in times.items()})
    objects = {key: json.dumps(run[key]) if key in run else None for key in ("inputs", "outputs", "extra")}
    rows.append({"id": run["id"], **common, **times, **objects})
(SAMPLES / "command-line.jsonl").write_text(
    "".join(json.dumps(line, sort_keys=True) + "\n" for line in lines)
)
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), SAMPLES / "bulk-export.parquet")
