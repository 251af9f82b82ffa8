"""Leads from each finding to the receipt that it is really about, or says that this cannot be known."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from agentboundary.report.codes import wording_of
from agentboundary.report.spool import Spool, SpooledReceipt
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.verifier.findings import Finding

Mark = Literal["changed", "suspect", "fail", "note"]
_MARKS: tuple[Mark, ...] = ("changed", "suspect", "fail", "note")

_EDITED, _BROKEN = "LEVEL_3_RECEIPT_HASH_MISMATCH", "LEVEL_4_BROKEN_CHAIN"
_OF_THE_WHOLE = ("CHECKPOINT_ROOT_MISMATCH", "LEDGER_TRUNCATED")
_UNPLACED = (*_OF_THE_WHOLE, "LEDGER_REWRITTEN", "LEDGER_ROLLED_BACK", "LEDGER_FORKED", "RANGE_INVALID")
_CONFIRMED = "The signature confirms this."
_NOT_IDENTIFIED = (
    "Which receipts these are cannot be told from this evidence, since a signature covers them all together. "
    "Ask for an earlier copy of the ledger, or for a proof of each receipt that matters to you."
)


class Lead(NamedTuple):
    key: str
    """The receipt's number in the spool."""
    mark: Mark
    label: str


class Trail(NamedTuple):
    leads: Sequence[Lead] = ()
    explanation: str = ""


class _Link(NamedTuple):
    """A link that does not hold."""

    finding: Finding
    holder: int
    prior: int | None
    """The receipt that stands where the link points, if one does."""
    prior_id: str
    prior_hash: str


def follow_findings(findings: Sequence[Finding], spool: Spool) -> dict[Finding, Trail]:
    """The trail of each finding that has one."""
    found = _Found(findings, spool)
    trails = {}
    for finding in findings:
        if (number := found.subject_of(finding)) is None:
            trails[finding] = Trail((), _NOT_IDENTIFIED if finding.code in _UNPLACED else "")
            continue
        mark: Mark = "fail" if finding.severity == "fail" else "note"
        leads = [_changed(number) if finding.code == _EDITED else Lead(str(number), mark, "Open the receipt")]
        if (other := found.at(finding.see_also)) not in (None, number):
            leads.append(Lead(str(other), "note", "Open the other receipt"))
        trails[finding] = Trail(leads)

    links = list(_broken_links(findings, found, spool))
    edited = {found.subject_of(finding) for finding in findings if finding.code == _EDITED}
    doubted = edited | {link.prior for link in links if link.finding.see_also}
    # The link of a receipt that was itself changed may be the very thing that was changed.
    repairs = _repairs_that_fit(spool, links, [link for link in links if link.holder not in doubted])
    repairs |= _repairs_that_fit(spool, [link for link in links if link.finding.file not in repairs], links)
    for link in links:
        fitting = repairs.get(link.finding.file or "")
        trails[link.finding] = (
            _unsettled(link, link.holder in doubted) if fitting is None else _settled(link, fitting)
        )
    for finding in findings:
        if finding.code in _OF_THE_WHOLE:
            trails[finding] = _of_the_whole(finding, links, repairs, trails)
    return trails


def marks_of(trails: Iterable[Trail]) -> dict[str, Mark]:
    """The gravest mark of each receipt, by its key."""
    leads = sorted(
        (lead for trail in trails for lead in trail.leads), key=lambda lead: -_MARKS.index(lead.mark)
    )
    return {lead.key: lead.mark for lead in leads}


class _Found:
    """The receipts that findings name, by place and by id."""

    def __init__(self, findings: Sequence[Finding], spool: Spool) -> None:
        self._by_place: dict[object, list[tuple[int, SpooledReceipt]]] = {
            place: []
            for each in findings
            for place in ((each.file, each.line), each.see_also)
            if place and place[1]
        }
        self._by_id: dict[str, int] = {}
        self.lines = Counter[str]()
        ids = {finding.receipt_id.lower() for finding in findings if finding.receipt_id}
        for number, entry in enumerate(spool.entries() if self._by_place or ids else ()):
            place = spool.circumstances.locate(entry.place)
            self.lines[place[0]] += 1
            if place in self._by_place and (entry.receipt_id in ids or len(self._by_place[place]) < 1000):
                self._by_place[place].append((number, entry))
            if entry.receipt_id in ids and entry.role != "copy":
                self._by_id.setdefault(entry.receipt_id, number)

    def at(self, place: object, receipt_id: str | None = None) -> int | None:
        """One line may hold a whole array of receipts, which only their ids tell apart."""
        there = self._by_place.get(place, [])
        if len(there) > 1:
            there = [one for one in there if one[1].receipt_id == (receipt_id or "").lower()]
        return there[-1][0] if there else None

    def subject_of(self, finding: Finding) -> int | None:
        number = self.at((finding.file, finding.line), finding.receipt_id)
        return self._by_id.get((finding.receipt_id or "").lower()) if number is None else number


def _broken_links(findings: Sequence[Finding], found: _Found, spool: Spool) -> Iterable[_Link]:
    holders = [(finding, found.subject_of(finding)) for finding in findings if finding.code == _BROKEN]
    links = spool.links_of({number for _, number in holders if number is not None})
    for finding, holder in holders:
        if holder is None or holder not in links:
            continue
        prior_id, prior_hash = links[holder]
        prior = found.at(finding.see_also, prior_id)
        checkpoint = spool.circumstances.checkpoints.get(finding.file or "")
        if (
            not finding.see_also
            and checkpoint
            and holder
            and found.lines[finding.file or ""] >= checkpoint.size
        ):
            prior = holder - 1  # no line is missing, so that one may have been given another id
        yield _Link(finding, holder, prior, prior_id, prior_hash)


def _repairs_that_fit(
    spool: Spool, broken: Sequence[_Link], believed: Sequence[_Link]
) -> dict[str, list[_Link]]:
    """For each file whose signed root comes out right once the believed links' hashes are put back, those links."""
    checkpoints = spool.circumstances.checkpoints
    trees = {file: MerkleTree() for link in broken if (file := link.finding.file or "") in checkpoints}
    replaced = {link.prior: link.prior_hash for link in believed if link.prior is not None}
    inserted = {link.holder: link.prior_hash for link in believed if link.prior is None}
    pending = {file: list[str]() for file in trees}

    def feed(file: str) -> None:
        room = checkpoints[file].size - trees[file].size
        trees[file].add_packed(bytes.fromhex("".join(pending[file][:room])))
        pending[file].clear()

    for number, entry in enumerate(spool.entries() if trees else ()):
        if (file := spool.circumstances.locate(entry.place)[0]) in trees:
            pending[file] += filter(None, (inserted.get(number), replaced.get(number, entry.stated_hash)))
            if len(pending[file]) >= 4096:
                feed(file)
    for file in trees:
        feed(file)
    return {
        file: [link for link in believed if link.finding.file == file]
        for file, tree in trees.items()
        if tree.root == checkpoints[file].root
    }


def _changed(number: int) -> Lead:
    return Lead(str(number), "changed", "Open the changed receipt")


def _after_gap(link: _Link) -> Lead:
    return Lead(str(link.holder), "fail", "Open the receipt after the gap")


def _settled(link: _Link, repairs: Sequence[_Link]) -> Trail:
    if link not in repairs:
        return Trail([_changed(link.holder)], "The link itself is what was changed.")
    if link.prior is None:
        return Trail([_after_gap(link)], f"One receipt was removed: ask for {link.prior_id}. {_CONFIRMED}")
    explanation = f"Receipt {link.prior_id} is the one that was changed. {_CONFIRMED}"
    return Trail([_changed(link.prior)], explanation)


def _unsettled(link: _Link, is_holder_doubted: bool) -> Trail:
    if link.prior is None or not link.finding.see_also:
        explanation = f"Ask for receipt {link.prior_id}. Others before it may be missing too."
        return Trail([_after_gap(link)], explanation)
    leads = [
        Lead(str(link.prior), "suspect", "Open the earlier receipt"),
        Lead(str(link.holder), "suspect" if is_holder_doubted else "fail", "Open the one that links to it"),
    ]
    explanation = (
        "The receipt with this link shows signs of change itself, so the earlier one may be intact."
        if is_holder_doubted
        else "The earlier receipt was changed, unless this link and all that follows it were rewritten."
    )
    return Trail(
        leads[::-1] if is_holder_doubted else leads,
        f"{explanation} No trusted signature settles which. Ask for an earlier copy of both.",
    )


def _of_the_whole(
    finding: Finding,
    links: Sequence[_Link],
    repairs: Mapping[str, list[_Link]],
    trails: Mapping[Finding, Trail],
) -> Trail:
    if fitting := repairs.get(finding.file or ""):
        title = wording_of(_BROKEN).title
        leads = trails[fitting[0].finding].leads if len(fitting) == 1 else ()
        return Trail(leads, f"The whole difference is in the receipts that are named under “{title}”.")
    if any(link.finding.file == finding.file for link in links):
        return Trail((), f"The broken links in this file may be only part of the change. {_NOT_IDENTIFIED}")
    return trails[finding]
