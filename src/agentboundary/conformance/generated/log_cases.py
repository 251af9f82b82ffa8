"""The families of cases about a whole log, or a signed ledger of either format."""

from collections.abc import Callable
from functools import partial
from typing import Any

from agentboundary.conformance.generated.actions import SYSTEMS, HonestAction, edit
from agentboundary.conformance.generated.choices import Choices, Document, Family, family, name_of
from agentboundary.conformance.generated.faults import FAULTS, approved_action

ON_LEDGERS = ("LED-1", "LED-6", "LED-12", "VER-9")
ON_FORMAT_2 = (*ON_LEDGERS, "FMT-1", "FMT-3", "FMT-7", "FMT-8")
"""What every case about such a ledger relies on."""


class HonestLog:
    """Honest actions, in a bare log (format 0) or a ledger."""

    def __init__(self, choose: Choices, ledger_format: int = 0, least: int = 1) -> None:
        self._choose = choose
        count = choose.one_of([least, least + 1, choose.between(least, len(SYSTEMS))])
        self.actions = [HonestAction(choose, position) for position in range(count)]
        self._format = ledger_format
        self.first = 2 if ledger_format == 2 else 1
        """The line of the first action. In format 2, the record of the policy set comes before it."""
        self.last = self.first + count - 1

    def any_line(self) -> int:
        return self._choose.between(self.first, self.last)

    def with_fault(self) -> str:
        """Replaces an action by a faulty one, and returns the code that it earns."""
        fault = self._choose.one_of([one for one in FAULTS if self._choose.may_use(one.requirement)])
        position = self.any_line() - self.first
        self.actions[position] = fault.commit(self._choose, position)
        return fault.code

    def case(self, verdict: str, *tamper: Document, **ledger: Any) -> Document:
        log: Document = {"actions": [action.document() for action in self.actions], "tamper": list(tamper)}
        if self._format:
            log["ledger"] = ({"records": [{}]} if self._format == 2 else {}) | ledger
        return {
            "setup": {"policies": [entry for action in self.actions for entry in action.policies]},
            "log": log,
            "expect": {"conformance_level": 4, "verdict": verdict},
        }

    def failing(self, code: str, *tamper: Document, **ledger: Any) -> Document:
        """The spec does not say which further codes tampering earns, so any are tolerated."""
        case = self.case("failed", *tamper, **ledger)
        case["expect"]["failures_must_include"] = [code]
        return case


def edited_line(line: int, rehash: bool) -> Document:
    return {"op": "edit_line", "line": line, "inject": [edit("tool.version", "edited later", rehash)]}


def _cut_after(log: HonestLog, line: int) -> list[Document]:
    return [{"op": "delete_line", "line": line + 1} for _ in range(log.last - line)]


def _log_saved_otherwise(choose: Choices) -> Document:
    """An honest log has a byte order mark, other line ends or blank lines."""
    line_end = choose.one_of(["\n", "\r\n", "\n\n", "\r\n\r\n"])
    tamper = [{"op": "replace_text", "find": "\n", "with": line_end}]
    cut = [{"op": "cut_bytes", "count": len(line_end)}] if choose.maybe() else []
    mark = [{"op": "prepend_text", "text": "\ufeff"}] if choose.maybe() else []
    return HonestLog(choose).case("consistent", *tamper, *cut, *mark)


def _shuffled_log(choose: Choices) -> Document:
    """The lines of an honest log are in another order."""
    log = HonestLog(choose, least=2)
    swaps = [{"op": "swap_lines", "line": n, "with_line": log.any_line()} for n in range(1, log.last + 1)]
    return log.case("consistent", *swaps)


def _torn_log(choose: Choices) -> Document:
    """An honest log ends in the start of a further line."""
    line = '{"actor":{"id":"\\u001f\\"}","type":"agent"},"agent":{'
    return HonestLog(choose).case(
        "incomplete", {"op": "append_text", "text": line[: choose.between(1, len(line))]}
    )


def _log_without_context(choose: Choices) -> Document:
    """Level 4 is asked for, and the arguments or the policies are not given."""
    name = choose.one_of(["arguments.jsonl", "policies.json"])
    return HonestLog(choose).case("incomplete", {"op": "remove_file", "file": name})


def _fault_in_a_log(choose: Choices) -> Document:
    """One action among honest ones breaks a rule of Level 4."""
    log = HonestLog(choose)
    return log.failing(log.with_fault())


def _line_removed(choose: Choices) -> Document:
    """A line before the last is gone."""
    log = HonestLog(choose, least=2)
    return log.failing("LEVEL_4_BROKEN_CHAIN", {"op": "delete_line", "line": choose.between(1, log.last - 1)})


def _line_edited(choose: Choices) -> Document:
    """A line was edited and not hashed again."""
    log = HonestLog(choose)
    return log.failing("LEVEL_3_RECEIPT_HASH_MISMATCH", edited_line(log.any_line(), rehash=False))


def _approval_used_twice(choose: Choices) -> Document:
    """Two actions ran on one approval, whose time may be spelt in two ways."""
    log = HonestLog(choose, least=2)
    at = choose.between(0, log.last - 2)
    later = choose.between(at + 1, log.last - 1)
    first, second = approved_action(choose, at), approved_action(choose, later)
    second.approval, second.approved = first.approval, first.approved
    second.issued = second.completed = first.completed
    for name in ("approvers", "approval_max_age_seconds"):
        second.policy.pop(name, None)
    log.actions[at], log.actions[later] = first, second
    return log.failing("LEVEL_4_APPROVAL_REPLAY")


def _honest(choose: Choices, log: HonestLog) -> Document:
    """An honest ledger is verified under its key, and only consistent without."""
    return log.case("consistent", trust=[]) if choose.maybe() else log.case("verified")


def _archived(choose: Choices, log: HonestLog) -> Document:
    """An archive is judged as its folder would be."""
    if choose.maybe("LED-14"):
        return log.failing("LEDGER_TRUNCATED", *_cut_after(log, log.last - 1), archive=True)
    return log.case("verified", archive=True)


def _proved(choose: Choices, log: HonestLog) -> Document:
    """A proof holds the receipt that was signed, or an edited one."""
    proof = {"line": log.any_line()}
    if choose.maybe():
        return log.failing("PROOF_INVALID", proof=proof | {"inject": edited_line(1, rehash=True)["inject"]})
    return log.case("verified", proof=proof)


def _truncated(choose: Choices, log: HonestLog) -> Document:
    """Signed receipts were cut from the end."""
    return log.failing("LEDGER_TRUNCATED", *_cut_after(log, choose.between(log.first, log.last - 1)))


def _rewritten(choose: Choices, log: HonestLog) -> Document:
    """A receipt was edited, and every hash and link was made right again."""
    return log.failing("CHECKPOINT_ROOT_MISMATCH", edited_line(log.any_line(), rehash=True), {"op": "relink"})


def _signed_by_a_stranger(choose: Choices, log: HonestLog) -> Document:
    """A key that the verifier was not given signed the ledger."""
    return log.failing("CHECKPOINT_FOREIGN_KEY", {"op": "sign", "key": "stranger"})


def _with_unsigned_tail(choose: Choices, log: HonestLog) -> Document:
    """The last receipts are not signed."""
    return log.case("incomplete", signed=choose.between(log.first, log.last - 1))


def _seen_before(choose: Choices, log: HonestLog) -> Document:
    """The ledger extends an earlier checkpoint, or its holder rewrote a receipt that the checkpoint covers."""
    since = log.any_line()
    if not choose.maybe():
        return log.case("verified", since=since)
    rewrite = [edited_line(choose.between(log.first, since), rehash=True), {"op": "relink"}]
    return log.failing("LEDGER_REWRITTEN", *rewrite, {"op": "sign", "key": "holder"}, since=since)


def _with_signed_fault(choose: Choices, log: HonestLog) -> Document:
    """A signature does not excuse an action that breaks a rule of Level 4."""
    return log.failing(log.with_fault())


_Alteration = Callable[[Choices, HonestLog], Document]
_LEDGER_ALTERATIONS: dict[_Alteration, str] = {
    _honest: "LED-12",
    _signed_by_a_stranger: "LED-13",
    _truncated: "LED-14",
    _rewritten: "LED-14",
    _with_unsigned_tail: "LED-15",
    _seen_before: "LED-17",
    _archived: "LED-19",
    _proved: "LED-20",
    _with_signed_fault: "LED-12",
}


def _ledger_case(alter: _Alteration, ledger_format: int, choose: Choices) -> Document:
    return alter(choose, HonestLog(choose, ledger_format, least=2))


def _ledger_family(alter: _Alteration, requirement: str, ledger_format: int) -> Family:
    cited, relies_on = [requirement], ON_FORMAT_2 if ledger_format == 2 else ON_LEDGERS
    if ledger_format == 2:
        cited.append("FMT-12" if alter in (_archived, _proved) else "FMT-1")
    name, build = f"format-{ledger_format}-{name_of(alter)}", partial(_ledger_case, alter, ledger_format)
    return Family(name, alter.__doc__ or "", tuple(cited), build, relies_on)


LOG_FAMILIES = (
    family(_fault_in_a_log, "LOG-1", relies_on=("VER-9",)),
    family(_line_removed, "LOG-1", "CHAIN-2"),
    family(_line_edited, "LOG-1", "VER-6"),
    family(_approval_used_twice, "LOG-1", "ERR-6"),
    family(_log_saved_otherwise, "LOG-2"),
    family(_shuffled_log, "LOG-3"),
    family(_log_without_context, "LOG-4"),
    family(_torn_log, "LOG-5"),
    *(_ledger_family(*row, number) for number in (1, 2) for row in _LEDGER_ALTERATIONS.items()),
)
