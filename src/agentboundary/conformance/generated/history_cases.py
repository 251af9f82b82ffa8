"""The families of cases about a ledger's history: changes of its key, and anchors."""

from datetime import datetime
from itertools import accumulate, pairwise

from agentboundary.conformance.generated.choices import Choices, Document, family
from agentboundary.conformance.generated.log_cases import ON_FORMAT_2, HonestLog, edited_line
from agentboundary.conformance.scenarios import DEFAULT_CLOCK

_CLOCK = int(datetime.fromisoformat(DEFAULT_CLOCK).timestamp())
_SKEW, _LATENESS = 300, 900  # in seconds, like every time here
_KEYS = ("holder", "second", "third")


class _DatedLog(HonestLog):
    """A ledger of format 2 whose actions are in order of date. `dates` count from the scenario's clock."""

    def __init__(self, choose: Choices) -> None:
        super().__init__(choose, ledger_format=2, least=2)
        steps = (choose.one_of([0, 1, choose.between(0, 10**6)]) for _ in self.actions[1:])
        self.dates = [0, *accumulate(steps)]
        for action, date in zip(self.actions, self.dates, strict=True):
            action.move_to((_CLOCK + date) * 1000)


def _excess(choose: Choices) -> int:
    return choose.one_of([1, choose.between(1, 10**6)])


class _Rotated(_DatedLog):
    """Its key changes once or twice, each time no earlier than the old key's last receipt allows."""

    def __init__(self, choose: Choices) -> None:
        super().__init__(choose)
        self.keys = _KEYS[: choose.between(2, 3)]
        self.records: list[Document] = []
        for (old, new), after in zip(
            pairwise(self.keys),
            sorted(choose.between(1, len(self.dates)) for _ in self.keys[1:]),
            strict=True,
        ):
            date = self.dates[after - 1]
            change = {"from": old, "to": new, "seconds": date - choose.one_of([0, _SKEW])}
            self.records.append({"kind": "key", "after": after, "seconds": date, "changes": [change]})

    def any_change(self, choose: Choices) -> tuple[Document, int]:
        """A change, with the date of the last leaf under the key that it retires."""
        record = choose.one_of(self.records)
        return record["changes"][0], record["seconds"]


def _key_changed(choose: Choices) -> Document:
    """The ledger's key was changed, and the verifier is given any key of its history."""
    log = _Rotated(choose)
    return log.case("verified", records=[{}, *log.records], trust=[choose.one_of(log.keys)])


def _key_change_forged(choose: Choices) -> Document:
    """A key change lacks the signature of one of its two keys."""
    log = _Rotated(choose)
    change, _ = log.any_change(choose)
    change["signed_by"] = [change[choose.one_of(["to", "from"])], *["stranger"] * choose.maybe()]
    return log.failing("KEY_CHANGE_INVALID", records=[{}, *log.records])


def _retired_key_used(choose: Choices) -> Document:
    """A retired key signed the checkpoint, or wrote a receipt too long after its change."""
    log = _Rotated(choose)
    change, date = log.any_change(choose)
    if choose.maybe():
        return log.failing("KEY_RETIRED", {"op": "sign", "key": change["from"]}, records=[{}, *log.records])
    change["seconds"] = date - _SKEW - _excess(choose)
    return log.failing("KEY_RETIRED", records=[{}, *log.records])


class _Witnessed(_DatedLog):
    """Up to three witnesses cosign it as it grows. They include a quorum for each size, and in time."""

    def __init__(self, choose: Choices) -> None:
        super().__init__(choose)
        witnesses = list("abc"[: choose.between(1, 3)])
        self.quorum = witnesses[: choose.between(1, len(witnesses))]
        self.anchors = [
            {"by": witness, "size": size, "seconds": date + choose.one_of([0, -_SKEW, _LATENESS])}
            for size, date in enumerate(self.dates, self.first)
            for witness in witnesses
            if witness in self.quorum or (size < self.last and choose.maybe())
        ]
        self._demands = {"witnesses": witnesses, "quorum": len(self.quorum)}

    def cosign(self, size: int, seconds: int) -> None:
        self.anchors += [{"by": witness, "size": size, "seconds": seconds} for witness in self.quorum]

    def options(self, choose: Choices) -> Document:
        return {"anchors": self.anchors[:: -1 if choose.maybe() else 1], **self._demands}


def _anchored(choose: Choices) -> Document:
    """A quorum cosigned every receipt, or the last one lacks one cosignature."""
    log = _Witnessed(choose)
    if is_short := choose.maybe():
        log.anchors[-1]["by"] = "stranger"
    return log.case("incomplete" if is_short else "verified", **log.options(choose))


def _cosignature_forged(choose: Choices) -> Document:
    """One of the cosignatures is of another checkpoint."""
    log = _Witnessed(choose)
    choose.one_of(log.anchors)["forged"] = True
    return log.failing("ANCHOR_INVALID", **log.options(choose))


def _rewritten_under_anchors(choose: Choices) -> Document:
    """The key's holder rewrote a receipt that witnesses had seen."""
    log = _Witnessed(choose)
    rewrite = [edited_line(log.any_line(), rehash=True), {"op": "relink"}, {"op": "sign", "key": "holder"}]
    return log.failing("LEDGER_REWRITTEN", *rewrite, **log.options(choose))


def _dated_after_its_anchor(choose: Choices) -> Document:
    """A quorum saw a receipt more than five minutes before its date."""
    log = _Witnessed(choose)
    line = log.any_line()
    log.cosign(line, log.dates[line - log.first] - _SKEW - _excess(choose))
    return log.failing("DATED_AFTER_ANCHOR", **log.options(choose))


def _added_late(choose: Choices) -> Document:
    """A quorum saw the ledger without a receipt more than 15 minutes after its date."""
    log = _Witnessed(choose)
    line = log.any_line()
    log.cosign(line - 1, log.dates[line - log.first] + _LATENESS + _excess(choose))
    return log.case("incomplete", **log.options(choose))


_ON_KEYS = (*ON_FORMAT_2, "KEY-1", "KEY-2", "KEY-5")
_ON_ANCHORS = (*ON_FORMAT_2, "ANC-1", "ANC-3", "ANC-6")

HISTORY_FAMILIES = (
    family(_key_changed, "KEY-5", relies_on=_ON_KEYS),
    family(_key_change_forged, "KEY-1", "KEY-5", relies_on=_ON_KEYS),
    family(_retired_key_used, "KEY-6", relies_on=_ON_KEYS),
    family(_anchored, "ANC-3", "ANC-6", relies_on=_ON_ANCHORS),
    family(_cosignature_forged, "ANC-4", relies_on=_ON_ANCHORS),
    family(_rewritten_under_anchors, "ANC-5", relies_on=_ON_ANCHORS),
    family(_dated_after_its_anchor, "ANC-7", relies_on=_ON_ANCHORS),
    family(_added_late, "ANC-8", relies_on=_ON_ANCHORS),
)
