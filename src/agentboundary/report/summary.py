"""A verifier's report as the data that the browser's views draw."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from agentboundary._version import __version__
from agentboundary.report.claims import claims_of
from agentboundary.report.codes import Topic, wording_of
from agentboundary.report.leads import Trail
from agentboundary.report.spool import Spool
from agentboundary.text import counted, printable
from agentboundary.verifier.findings import GAPS, NOT_ARGUMENTS, Finding
from agentboundary.verifier.result import LEVEL_NAMES, CoveredLedger, Report

_GRAVITIES = ("fail", "gap", "accepted", "note")
_MOST_LINES = 100


def summarize(
    report: Report, paths: Sequence[str], spool: Spool, trails: Mapping[Finding, Trail]
) -> dict[str, Any]:
    """What a source's `summary()` gives. `trails` are those of `leads.follow_findings`."""
    has_level = report.level and report.verdict != "failed"
    return {
        "verdict": report.verdict,
        "meaning": report.meaning,
        "receipts": report.receipts,
        "level": f"Level {report.level} of 4 ({LEVEL_NAMES[report.level]})" if has_level else "",
        "made": round(time.time() * 1000),
        "version": __version__,
        "period": spool.period._asdict(),
        "covered": _covered(report, paths),
        "signers": _signers(report),
        "time_vouchers": _time_vouchers(report),
        "claims": [claim._asdict() for claim in claims_of(report, spool.unanswered)],
        "not_checked": report.not_checked,
        "answers": report.answers_in_words,
        "ledgers": [_ledger(report, ledger) for ledger in report.ledgers],
        "findings": _findings(report, trails),
    }


def _covered(report: Report, paths: Sequence[str]) -> list[tuple[str, str]]:
    ledgers = report.ledgers
    if not ledgers:
        return [("None", f"Read from {_few(paths)}")]
    names = [os.path.basename(ledger.paths[0].rstrip("/")) or ledger.paths[0] for ledger in ledgers]
    covered = [(counted(len(names), "ledger"), _few(names)) if names[1:] else (names[0], ledgers[0].extent)]
    if (rest := report.receipts - sum(ledger.receipts for ledger in ledgers)) > 0:
        covered.append(("Files outside any ledger", counted(rest, "receipt")))
    return covered


def _few(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _signers(report: Report) -> list[tuple[str, str]]:
    """Each signer with their keys. The least trusted come first, since a screen shows only a few."""
    keys: dict[str, dict[str, None]] = {}
    for ledger in sorted(report.ledgers, key=lambda ledger: _signature(report, ledger) == "pinned"):
        who, key = _signer(report, ledger)
        keys.setdefault(who, {})[key] = None
    return [(who, _few(list(own), 1)) for who, own in keys.items()] or [("Nobody", "Nothing here is signed")]


def _signature(report: Report, ledger: CoveredLedger) -> str:
    """The ledger's own value, or "disputed" if a finding casts doubt on a trusted key, such as a stolen one."""
    is_disputed = ledger.signature == "pinned" and any(
        wording_of(finding.code).topic is Topic.SIGNATURE
        and (finding.code == "TRUST_UNCONFIRMED" or (finding.file or "").startswith(tuple(ledger.paths)))
        for finding in report.findings
    )
    return "disputed" if is_disputed else ledger.signature


def _signer(report: Report, ledger: CoveredLedger) -> tuple[str, str]:
    if not ledger.key or ledger.signature == "none":
        return "No valid signature", ledger.paths[0]
    name = "+".join(ledger.key.split("+")[:2])
    if ledger.signature == "unpinned":
        return "A key that you do not trust", name
    owner = {None: "A key that you gave", "you": "Your own key"}.get(ledger.key_owner, ledger.key_owner)
    return f"{owner}{' (in doubt)' * (_signature(report, ledger) == 'disputed')}", name


def _time_vouchers(report: Report) -> list[tuple[str, str]]:
    reach: dict[tuple[str, str], int] = {}
    for data in (
        part.data for ledger in report.ledgers for part in ledger.sections if part.name == "anchors"
    ):
        for member, kind in (("witnessed", "Cosigned"), ("stamped", "Time-stamped")):
            if data[member]["receipts"]:
                key = ", ".join(data[member]["by"]), kind
                reach[key] = reach.get(key, 0) + data[member]["receipts"]
    return [(names, f"{kind} {counted(count, 'receipt')}") for (names, kind), count in reach.items()] or [
        ("Nobody that you trust", "Times are the recorder's own word")
    ]


def _ledger(report: Report, ledger: CoveredLedger) -> dict[str, Any]:
    return {
        "paths": _shortened(ledger.paths),
        "extent": ", ".join(filter(None, [ledger.extent, ledger.history])),
        "origin": ledger.origin,
        "key": ledger.key,
        "key_owner": ledger.key_owner,
        "signature": _signature(report, ledger),
        "open_actions": _shortened([f"{one.capability}, since {one.since}" for one in ledger.open_actions]),
        "sections": [{"title": part.title, "lines": _shortened(part.lines)} for part in ledger.sections],
    }


def _shortened(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *([f"and {rest:,} more, which --json lists"] if rest > 0 else [])]


def _findings(report: Report, trails: Mapping[Finding, Trail]) -> list[dict[str, Any]]:
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in report.findings:
        groups.setdefault((finding.code, _gravity(finding)), []).append(finding)
    kinds = []
    for (code, gravity), findings in sorted(groups.items(), key=lambda item: _GRAVITIES.index(item[0][1])):
        _, title, advice = wording_of(code)
        accepted = len(groups.get((code, "accepted"), ()))
        kinds.append(
            {
                "code": code,
                "gravity": gravity,
                "title": title,
                "advice": "" if gravity == "accepted" else advice,
                "count": accepted if gravity == "accepted" else report.counts[code] - accepted,
                "findings": [_finding(finding, trails.get(finding, Trail())) for finding in findings],
            }
        )
    return kinds


def _gravity(finding: Finding) -> str:
    if finding.accepted:
        return "accepted"
    return "fail" if finding.severity == "fail" else "gap" if finding.code in GAPS else "note"


def _finding(finding: Finding, trail: Trail) -> dict[str, Any]:
    # The schema's complaint quotes the value, which may be private.
    message = f"{NOT_ARGUMENTS}." if finding.message.startswith(NOT_ARGUMENTS) else finding.message
    leads = [{"key": lead.key, "label": lead.label} for lead in trail.leads]
    return finding.to_json() | {
        "message": printable(message),
        "explanation": trail.explanation,
        "leads": leads,
    }
