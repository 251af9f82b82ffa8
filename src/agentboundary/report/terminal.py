"""A verifier's report in the terminal."""

from collections import Counter

import click

from agentboundary.text import counted, printable
from agentboundary.verifier.findings import Finding
from agentboundary.verifier.result import LEVEL_NAMES, Report

_SHOWN_PER_CODE = 5
_MOST_SECTION_LINES = 20
_COLOURS = {"verified": "green", "consistent": "cyan", "incomplete": "yellow", "failed": "red"}
_SIGNATURES = {
    "none": "unsigned",
    "unpinned": "signed by an untrusted key",
    "pinned": "signed by a trusted key",
}


def print_report(report: Report) -> None:
    print_findings(report.findings, report.counts)
    for ledger in report.ledgers:
        more = f" and {len(ledger.paths) - 1:,} more" if len(ledger.paths) > 1 else ""
        signer = f"key {ledger.key}" if ledger.key else "no known key"
        signer += f", held by {ledger.key_owner}" if ledger.key_owner else ""
        click.echo(
            printable(
                f"ledger {ledger.paths[0]}{more}: "
                + ", ".join(filter(None, [ledger.extent, ledger.history, signer]))
            )
        )
        for section in ledger.sections:
            click.echo(f"  {section.title}:")
            for line in section.lines[:_MOST_SECTION_LINES]:
                click.echo(f"    {printable(line)}")
            if (rest := len(section.lines) - _MOST_SECTION_LINES) > 0:
                click.echo(f"    ... and {rest:,} more, which --json lists")
    for line in report.answers_in_words:
        click.echo(line)
    for what in report.not_checked:
        click.echo(f"not checked: {printable(what)}")
    verdict = click.style(report.verdict, fg=_COLOURS[report.verdict], bold=True)
    facts = [report.ledgers[0].extent if report.is_one_ledger else counted(report.receipts, "receipt")]
    if report.level:
        facts.append(f"Level {report.level} ({LEVEL_NAMES[report.level]})")
    if report.verdict != "failed":
        facts.append(_SIGNATURES[report.authenticity])
    click.echo(f"{verdict}: {', '.join(facts)}\n{report.meaning}")
    if report.verdict == "consistent" and report.authenticity == "unpinned":
        click.echo("Get the verifier key from the ledger's owner, and pass it with --key.")
    if report.verdict == "consistent" and report.authenticity == "none" and report.unlinked > 1:
        click.echo(
            f"{report.unlinked:,} receipts link to no earlier one, so a deletion before them would not show."
        )


def print_findings(findings: list[Finding], counts: dict[str, int]) -> None:
    shown, accepted = Counter[str](), Counter[str]()
    for finding in findings:
        if shown[finding.code] >= _SHOWN_PER_CODE and not finding.accepted:
            continue
        (accepted if finding.accepted else shown)[finding.code] += 1
        place = ":".join(str(part) for part in (finding.file, finding.line) if part is not None)
        code = click.style(finding.code, fg="red" if finding.severity == "fail" else "yellow")
        receipt = f" (receipt {printable(finding.receipt_id)})" if finding.receipt_id else ""
        click.echo(
            f"{printable(place) + ': ' if place else ''}{code}{receipt}\n  {printable(finding.message)}"
        )
        if finding.accepted:
            click.echo(f"  accepted: {printable(finding.accepted)}")
    for code, count in (shown + accepted).items():
        if counts[code] > count:
            click.echo(f"... and {counts[code] - count:,} more {code}")
