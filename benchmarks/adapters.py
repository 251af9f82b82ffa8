"""`agentboundary import` on long logs of every format."""

import hmac
import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from agentboundary.adapters.vendors.agt_chain import AuditTree
from benchmarks.harness import OUR_COMMAND, Figure, peak_megabytes

TITLE = "Importing vendors' logs"
METHOD = (
    "Each log repeats a sample from `adapters/` with fresh ids and, for AGT, a fresh hash chain. The time is "
    "that of the whole command, with its two processes, until a new ledger is signed and on disk. The logs "
    "of whole traces, where prompts and chain runs outweigh the calls, are half as long. The baseline is "
    "`msgspec` parsing the same text, timed on the log's first 20 MB: upstream's adapters refuse or misread "
    "these formats. Memory is the peak of both processes."
)

CALLS = 60_000
_MEMORY_CALLS = 30_000, 120_000
_SAMPLES = Path(__file__).parent.parent / "adapters"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ENTRIES_PER_EXPORT = 9_999  # whole samples, under AGT's cap
_HASHED = ["entry_id", "event_type", "agent_did", "action", "resource", "data", "outcome", "previous_hash"]
_SIGNED = [*_HASHED, "target_did", "policy_decision", "matched_rule", "trace_id", "session_id"]

Writer = Callable[[Path, int], None]
"""Fills a folder with so many copies of a sample."""


class Format(NamedTuple):
    vendor: str
    form: str
    calls_per_copy: int
    write: Writer
    share: float = 1
    pending_per_copy: int = 0
    parse: Callable[[Path], object] | None = None
    """Parses a file that is not JSON Lines."""


def _sample(name: str) -> str:
    return (_SAMPLES / name.replace("/", "/samples/")).read_text(encoding="utf-8")


def _copies(text: str, ids: str, number: int) -> Iterator[bytes]:
    pieces = re.sub(ids, lambda found: found[0] + "\0", text).encode().split(b"\0")
    return ((b"-%x" % copy).join(pieces) for copy in range(number))


def _lines(name: str, ids: str, keep: str = "") -> Writer:
    def write(folder: Path, number: int) -> None:
        text = "".join(line + "\n" for line in _sample(name).split("\n") if line and keep in line)
        with open(folder / f"{Path(name).stem}.jsonl", "wb") as file:
            file.writelines(_copies(text, ids, number))

    return write


def _pages(name: str, ids: str, member: str | None, copies_per_page: int) -> Writer:
    def write(folder: Path, number: int) -> None:
        page = json.loads(_sample(name))
        frame = json.dumps({**page, member: ["*"]} if member else ["*"]).encode()
        copies = _copies(json.dumps(page[member] if member else page)[1:-1], ids, number)
        for index in count():
            if not (records := b",".join(islice(copies, copies_per_page))):
                return
            (folder / f"page-{index:06}.json").write_bytes(frame.replace(b'"*"', records))

    return write


def _cloudflare(folder: Path, number: int) -> None:
    _pages("cloudflare-agents/messages.json", r"call_s\d", None, 250)(folder, number)
    _lines("cloudflare-agents/observability.jsonl", r"call_s\d")(folder, number)


def _agt_entries(form: list[dict], number: int, is_sink: bool) -> Iterator[dict]:
    """The sample's entries in this form, chained as AGT does it."""
    contents, previous = json.loads(_sample("microsoft-agt/export.json"))["entries"], ""
    for copy in range(number):
        for shape, content in zip(form, contents, strict=True):
            name = f"{content['entry_id']}{copy:x}"
            hashed = {key: content[key] for key in (_SIGNED if is_sink else _HASHED)}
            hashed.update(
                entry_id=name, previous_hash=previous, timestamp=content["timestamp"].replace(" ", "T")
            )
            digest = sha256(json.dumps(hashed, sort_keys=True).encode()).hexdigest()
            if "specversion" in shape:
                yield shape | {"id": name, "agentmeshprevioushash": previous, "agentmeshentryhash": digest}
            elif is_sink:
                seal = {
                    "content_hash": digest,
                    "signature": hmac.digest(b"key", digest.encode(), "sha256").hex(),
                }
                yield shape | {"entry_id": name, "previous_hash": previous, **seal}
            else:
                yield shape | {"entry_id": name, "previous_hash": previous, "entry_hash": digest}
            previous = digest


def _agt_sink(name: str) -> Writer:
    def write(folder: Path, number: int) -> None:
        form = list(map(json.loads, _sample(f"microsoft-agt/{name}").splitlines()))
        with open(folder / name, "wb") as file:
            entries = _agt_entries(form, number, is_sink="signature" in form[0])
            file.writelines(msgspec.json.encode(entry) + b"\n" for entry in entries)

    return write


def _agt_exports(name: str, size: int | None = _ENTRIES_PER_EXPORT) -> Writer:
    def write(folder: Path, number: int) -> None:
        sample = json.loads(_sample(f"microsoft-agt/{name}"))
        entries = _agt_entries(sample if isinstance(sample, list) else sample["entries"], number, False)
        for index in count():
            if not (export := list(islice(entries, size))):
                return
            if isinstance(sample, dict):
                tree = AuditTree()
                for entry in export:
                    tree.add(entry["entry_hash"])
                export = sample | {"entries": export, "entry_count": len(export), "merkle_root": tree.root()}
            (folder / f"export-{index:06}.json").write_bytes(msgspec.json.encode(export))

    return write


def _one_otlp_object(folder: Path, number: int) -> None:
    exports = map(json.loads, _sample("opentelemetry/util-genai.otlp.jsonl").splitlines())
    groups = msgspec.json.encode([group for export in exports for group in export["resourceSpans"]])
    copies = _copies(groups.decode()[1:-1], _SPAN_IDS, number)
    (folder / "traces.json").write_bytes(b'{"resourceSpans":[%b]}' % b",".join(copies))


def _protobuf(folder: Path, number: int) -> None:
    data = (_SAMPLES / "opentelemetry/samples/strands.pb").read_bytes()
    traces = set(
        map(bytes.fromhex, re.findall(r'traceId":"(\w+)', _sample("opentelemetry/strands.otlp.jsonl")))
    )
    with open(folder / "traces.pb", "wb") as file:
        for copy in range(number):
            fresh = data
            for trace in traces:
                fresh = fresh.replace(trace, trace[:12] + copy.to_bytes(4))
            file.write(fresh)


def _parse_protobuf(path: Path) -> object:
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    return TracesData.FromString(path.read_bytes())


def _parquet(folder: Path, number: int) -> None:
    import duckdb

    fresh = ", ".join(f"{column} || copy AS {column}" for column in ("id", "trace_id", "parent_run_id"))
    sample = _SAMPLES / "langsmith/samples/bulk-export.parquet"
    rows = f"SELECT runs.* REPLACE ({fresh}) FROM range({number}) copies(copy), '{sample}' runs ORDER BY copy"
    duckdb.sql(rows).write_parquet(str(folder / "runs.parquet"))


def _parse_parquet(path: Path) -> object:
    import duckdb

    cells = duckdb.read_parquet(str(path)).select("inputs, outputs, extra").fetchall()
    return [msgspec.json.decode(cell) and None for row in cells for cell in row if cell]


def _parse_documents(path: Path) -> object:
    return msgspec.json.decode(b"[%b]" % path.read_bytes().replace(b"\n}\n{", b"\n},{"))


_RUN_IDS = rf"{_UUID}|call_s\d|thread-s"
_SPAN_IDS = rf'(?<=traceId":")\w+|{_UUID}'
FORMATS = [
    Format("microsoft-agt", "file sink", 6, _agt_sink("file-sink.jsonl")),
    Format("microsoft-agt", "stdout sink", 6, _agt_sink("stdout-sink.jsonl")),
    Format("microsoft-agt", "exports", 6, _agt_exports("export.json")),
    Format("microsoft-agt", "CloudEvents", 6, _agt_exports("cloudevents.json")),
    Format(
        "anthropic-managed-agents",
        "pages",
        5,
        _pages("anthropic-managed-agents/events.json", r"sevt_\w+", "data", 58),
    ),
    Format("claude-code", "transcript", 6, _lines("claude-code/transcript.jsonl", r"toolu_\w+")),
    Format("codex", "session", 7, _lines("codex/session.jsonl", r"call_0\w+"), share=0.5),
    Format("gemini", "session", 7, _lines("gemini/session.jsonl", r"call_0\w+"), share=0.5),
    Format(
        "langsmith",
        "uploaded tool runs",
        3,
        _lines("langsmith/runs.jsonl", _RUN_IDS, '"run_type": "tool"'),
    ),
    Format("langsmith", "v1 pages", 3, _pages("langsmith/query-v1.json", _RUN_IDS, "runs", 33)),
    Format("langsmith", "v2 pages", 3, _pages("langsmith/query-v2.json", _RUN_IDS, "items", 333)),
    Format("langsmith", "whole traces", 4, _lines("langsmith/runs.jsonl", _RUN_IDS), share=0.5),
    Format("cloudflare-agents", "messages and events", 4, _cloudflare),
    Format(
        "opentelemetry",
        "util-genai spans",
        3,
        _lines("opentelemetry/util-genai.otlp.jsonl", _SPAN_IDS),
    ),
    Format(
        "opentelemetry",
        "whole Pydantic AI traces",
        2,
        _lines("opentelemetry/pydantic-ai.otlp.jsonl", _SPAN_IDS),
        share=0.5,
    ),
    *(
        Format("opentelemetry", f"whole Strands traces, {form}", 3, write, 0.5, 1, parse)
        for form, write, parse in (
            ("protobuf", _protobuf, _parse_protobuf),
            ("Jaeger", _lines("opentelemetry/strands.jaeger.json", r'(?<=traceID":")\w+'), None),
            ("span dump", _lines("opentelemetry/strands.console.json", r"0x\w{32}"), _parse_documents),
        )
    ),
    Format("langsmith", "whole traces, Parquet", 4, _parquet, share=0.5, parse=_parse_parquet),
    Format(
        "openai-agents",
        "whole traces",
        5,
        _lines("openai-agents/trace.jsonl", r"(trace|span)_[0-9a-f]{20,}"),
        share=0.5,
        pending_per_copy=2,
    ),
]


HUGE = [
    next(form for form in FORMATS if form.vendor == "claude-code"),
    Format("microsoft-agt", "one export", 6, _agt_exports("export.json", size=None)),
    Format("opentelemetry", "one OTLP object", 3, _one_otlp_object),
]
"""Logs of a single file, whose import must not need memory in proportion."""


def write_log(form: Format, folder: Path, calls: float) -> int:
    """Returns the exact number of calls."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    copies = max(1, -(-int(calls) // form.calls_per_copy))
    form.write(folder, copies)
    return copies * form.calls_per_copy


def _command(form: Format, folder: Path) -> list[object]:
    ledger = folder.with_name("ledger")
    shutil.rmtree(ledger, ignore_errors=True)
    return [
        OUR_COMMAND,
        "import",
        "--json",
        "--from",
        form.vendor,
        "--ledger",
        ledger,
        *sorted(folder.iterdir()),
    ]


def _seconds_to_parse_a_byte(folder: Path) -> float:
    texts, size = [], 0
    for path in sorted(folder.iterdir(), key=lambda path: path.suffix):
        if size < 20e6:
            with open(path, "rb") as file:
                texts += (lines := file.readlines(20_000_000))
            size += sum(map(len, lines))
    start = time.perf_counter()
    for text in texts:
        msgspec.json.decode(text)
    return (time.perf_counter() - start) / size


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    folder = scratch / "log"
    for form in FORMATS:
        calls = write_log(form, folder, CALLS * scale * form.share)
        size = sum(path.stat().st_size for path in folder.iterdir())
        command = _command(form, folder)
        start = time.perf_counter()
        summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        seconds = time.perf_counter() - start
        pending = calls // form.calls_per_copy * form.pending_per_copy
        if summary["calls"] != {"new": calls, "known": 0, "pending": pending}:
            raise RuntimeError(f"{form.vendor}, {form.form}: {summary} for {calls} calls")
        if form.parse:
            start = time.perf_counter()
            form.parse(*folder.iterdir())
            parsing = time.perf_counter() - start
        else:
            parsing = size * _seconds_to_parse_a_byte(folder)
        yield Figure(
            f"{form.vendor}, {form.form}: {calls:,} calls, {size / 1e6:,.0f} MB",
            f"{calls / seconds:,.0f} calls/s",
            f"parsing alone: {calls / parsing:,.0f} calls/s",
            f"{seconds / parsing:.1f}x the time of parsing",
        )
    for form in HUGE:
        peaks = []
        for wanted in _MEMORY_CALLS:
            calls = write_log(form, folder, wanted * scale)
            peaks.append((peak_megabytes(_command(form, folder)), calls))
        (small, fewer), (large, calls) = peaks
        yield Figure(
            f"{form.vendor}, {form.form}: memory at {calls:,} calls",
            f"{large:.0f} MB",
            f"{small:.0f} MB at {fewer:,} calls",
            f"{large / small:.2f}x for 4x the log",
        )
