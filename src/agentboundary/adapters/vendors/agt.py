"""Microsoft's Agent Governance Toolkit. Its entries have no call id, so they are joined by their order."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

import msgspec

from agentboundary.adapters.joins import Delay, Recent
from agentboundary.adapters.model import Action, Adapter, Approval, Decision, NotUnderstood, Rejected, Status
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.agt_chain import Chain, Export
from agentboundary.adapters.vendors.agt_entries import AuditEntry, parse_time, unwrap_cloud_event
from agentboundary.adapters.vendors.values import epoch_seconds, json_text, text_of

_GUARD = "capability-guard"
_DECISION_EVENTS = {
    "policy_evaluation",
    "policy_decision",
    "policy_violation",
    "mcp_tool_call",
    "tool_blocked",
}
_DECISIONS: dict[str | None, Decision] = {
    **dict.fromkeys(("allow", "allowed"), "allow"),
    **dict.fromkeys(("deny", "denied", "block", "blocked"), "deny"),
    **dict.fromkeys(("require_approval", "requires_approval", "pending_approval"), "require-approval"),
    "escalate": "escalate",
}
_STATUSES: dict[str | None, Status] = {
    "success": "success",
    **dict.fromkeys(("failure", "failed", "error"), "failure"),
    **dict.fromkeys(("deny", "denied", "blocked"), "blocked"),
}
_APPROVED_BY = re.compile(r"Approved by (.*?)(?:: | \(request )")
_ENTRIES_TO_FOLLOW_UP = 1000
_MAX_THREADS = 256
_LONGEST_CALL = timedelta(days=1)
_MAY_GET_OUTCOME = (
    "calls are pending, since the log may yet show their outcomes; if it will not, give --final"
)

_Subject = tuple[str | None, str | None]
"""An agent and its action."""


class _Answer(NamedTuple):
    entry: AuditEntry
    time: datetime


class _Decided(msgspec.Struct, gc=False):
    action: Action
    entry: AuditEntry
    has_rival: bool = False
    """Whether an outcome fitted it as well as another decision, so that the two may be swapped."""


class MicrosoftAgt(Adapter):
    record_type = AuditEntry
    checks_signatures = True

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._chain = Chain(summary, source_key)
        self._export: Export | None = None
        self._is_in_export = False
        self._finished: Delay[Action] = Delay(_ENTRIES_TO_FOLLOW_UP)
        self._decided: dict[_Subject, deque[_Decided]] = {}
        """The decisions that have no outcome yet, oldest first."""
        self._answers: dict[tuple[_Subject, str | None], list[_Answer]] = {}
        self._started: dict[_Subject, list[Action]] = {}
        self._latest: list[Action] = []
        """The calls that the log ends on: a decision, and the starts after it or after any other entry."""
        self._last_allowed: Action | None = None
        self._unchained: Recent[str, int] = Recent()
        self._last_unchained = self.place

    def recognises(self, entry: AuditEntry) -> bool:
        if entry.entries is not None:
            return entry.exported_at is not None
        is_unchained = entry.agent_id is not None and (entry.decision or entry.tool_name or entry.decision_id)
        return bool((entry.entry_id and entry.agent_did is not None) or entry.is_cloud_event or is_unchained)

    def position(self, entry: AuditEntry) -> float:
        return epoch_seconds(parse_time(text_of(entry.time) or entry.timestamp))

    def unpack(self, export: AuditEntry) -> Iterator[msgspec.Raw] | None:
        return None if export.entries is None else self._unpack(export, export.entries)

    def _unpack(self, page: AuditEntry, entries: list[msgspec.Raw]) -> Iterator[msgspec.Raw]:
        export = Export(page, self.place)
        if self._export and self._export.goes_on_in(export):
            export = self._export
        elif self._export:
            self._chain.check_export(self._export)
        export.held += len(entries)
        self._export, self._is_in_export = export, True
        yield from entries
        self._is_in_export = False

    def missed(self) -> None:
        self._chain.missed()

    def read(self, entry: AuditEntry) -> Iterable[Action]:
        if entry.type and entry.is_cloud_event:
            entry = unwrap_cloud_event(entry)
        if entry.entry_id is None and entry.agent_id is not None:
            self._read_unchained(entry)
        elif entry.entry_id and entry.event_type:
            if self._export and self._is_in_export:
                self._export.add(entry)
            time = parse_time(entry.timestamp)
            self._chain.check(entry, time, self.place)
            if not self.is_repeat(entry.entry_id):
                self._read_entry(entry, parse_time(entry.completed_at) if entry.completed_at else time)
        else:
            raise Rejected("it is not an audit entry: it lacks an entry_id or an event_type")
        due = self._finished.tick()
        for action in due:
            self.strays.add_known(None, action.tool)
            decided = self._decided.get(subject := (action.actor, action.tool))
            if decided and decided[0].action is action:
                self._drop_decision(subject, 0)
        return due

    def finish(self) -> Iterator[Action]:
        if self._export:
            self._chain.check_export(self._export)
        started = [action for actions in self._started.values() for action in actions]
        # The log may still grow, and other threads' entries may stand between a call and its outcome.
        earliest = (datetime.now(UTC) - _LONGEST_CALL).timestamp()
        undone = started + [one.action for decided in self._decided.values() for one in decided]
        for action in self._latest + [action for action in undone if epoch_seconds(action.time) > earliest]:
            # A call that was let through against a refusal is not kept from the auditor.
            is_violation = action.decision == "require-approval" and not action.approval
            if action.status == "unknown" and not is_violation:
                action.status = "running"
                if not self.final:
                    self.summary.notices[_MAY_GET_OUTCOME] += 1
        for action in started:
            action.infer("execution.completed_at")
        for action in (*self._finished.rest(), *started):
            self.strays.add_known(None, action.tool)
            yield action
        for answers in self._answers.values():
            for entry, _ in answers:
                yield Action(entry.entry_id or "", entry.action, "waiting")

    def _read_entry(self, entry: AuditEntry, time: datetime) -> None:
        kind, subject = entry.event_type, (_actor(entry.agent_did), entry.action)
        if kind == "tool_invocation" and entry.action == "start":
            self._start(entry, time)
            return
        self._latest.clear()
        if kind == "approval_decision":
            rule = text_of(entry.data.get("rule"))
            self._answers.setdefault((subject, rule), []).append(_Answer(entry, time))
        elif kind == "tool_invocation" and entry.action == "complete":
            self._complete(entry, time)
        elif kind in ("tool_invocation", "agent_action"):
            self._read_execution(entry, time, subject)
        elif kind == "advisory_check":
            self._read_advice(entry, subject)
        elif "message_preview" in entry.data:
            self.pass_over()  # a check of a chat message, not of a call
        elif (
            kind in _DECISION_EVENTS
            or entry.policy_decision
            or (kind, entry.action) == ("rogue_detection", "quarantine")
        ):
            action = _decision(entry, time)
            if kind == "policy_evaluation":
                self._attach_answer(action, entry, subject)
            self._decided.setdefault((action.actor, action.tool), deque()).append(_Decided(action, entry))
            self._latest.append(action)
            self._finished.hold(action)
        elif "tool" in (kind or "") or "tool" in entry.data or "tool_name" in entry.data:
            raise NotUnderstood(f"it is about a tool, in an event of the unknown type {kind}")
        else:
            self.pass_over()

    def _start(self, entry: AuditEntry, time: datetime) -> None:
        action = _action(entry, time, "unknown")
        action.decision = _DECISIONS.get(entry.policy_decision)
        if action.decision is None and entry.agent_did == _GUARD:
            action.decision = "allow"
            action.infer("policy.decision")
        self._started.setdefault((entry.agent_did, action.tool), []).append(action)
        self._latest.append(action)

    def _complete(self, entry: AuditEntry, time: datetime) -> None:
        subject = (entry.agent_did, _tool(entry))
        if not (started := self._started.get(subject)):
            raise Rejected("it completes a call whose start is not in these files; import them together")
        # A tool that raised never completes, so the latest start is the likeliest.
        action = started.pop()
        if started:
            action.infer("execution.status", "execution.completed_at")
        else:
            del self._started[subject]
        action.status, action.time, action.records = _STATUSES.get(entry.outcome, "unknown"), time, 2
        self._finished.hold(action)

    def _read_execution(self, entry: AuditEntry, time: datetime, subject: _Subject) -> None:
        execution = _action(entry, time, _STATUSES.get(entry.outcome, "unknown"))
        execution.decision = _DECISIONS.get(entry.policy_decision)
        latest = enumerate(islice(reversed(self._decided.get(subject, ())), _MAX_THREADS), 1)
        fitting = [
            (_fit(one, entry, execution), -age) for age, one in latest if _is_one_call(one, entry, execution)
        ]
        if not fitting:
            self._finished.hold(execution)
            return
        best, index = max(fitting)
        decided = self._decided[subject]
        chosen, rivals = decided[index], [other for fit, other in fitting if fit == best]
        if len(rivals) > 1:
            for rival in rivals:
                decided[rival].has_rival = True
        action = chosen.action
        action.status, action.time, action.records = execution.status, time, action.records + 1
        action.resource = execution.resource or action.resource
        action.inferred = ("policy.decision", "policy.name")
        if chosen.has_rival:
            action.infer("execution.status", "execution.completed_at")
        self._drop_decision(subject, index)

    def _drop_decision(self, subject: _Subject, index: int) -> None:
        del self._decided[subject][index]
        if not self._decided[subject]:
            del self._decided[subject]

    def _read_advice(self, entry: AuditEntry, subject: _Subject) -> None:
        """Applies a classifier's verdict, which can stop a call that the policy allowed."""
        decided = self._decided.get(subject)
        if not decided or (action := decided[-1].action).status == "blocked":
            return
        action.records += 1
        if entry.outcome == "block":
            action.status, action.error_code = "blocked", "advisory-blocked"
            action.infer("execution.status", "execution.error_code")

    def _attach_answer(self, action: Action, entry: AuditEntry, subject: _Subject) -> None:
        ran, reason = action.status != "blocked", text_of(entry.data.get("reason")) or ""
        key = (subject, text_of(entry.data.get("rule")))
        if answers := self._answers.get(key):

            def fit(answer: _Answer) -> tuple[bool, bool]:
                """Ranks an answer for this call. Threads interleave, so the latest may be another call's."""
                agrees = (answer.entry.outcome == "approved") == ran
                return agrees, str(answer.entry.data.get("approver")) in reason

            latest = answers[-_MAX_THREADS:]
            answer = max(reversed(latest), key=fit)
            answers[-_MAX_THREADS:] = [other for other in latest if other is not answer]
            if not answers:
                del self._answers[key]
            given, data = answer.entry, answer.entry.data
            action.records += 1
            action.policy_version = action.policy_version or given.policy_version
            if given.outcome == "approved":
                approver = text_of(data.get("approver")) or given.approver_did
                name = text_of(data.get("approval_request_id")) or given.entry_id
                action.approval = Approval(approver, answer.time, text_of(data.get("reason")), name)
                if not ran:
                    return
        elif ran and (found := _APPROVED_BY.match(reason)):  # its approval entry fell outside the export
            action.approval = Approval(found[1])
            action.infer("approval.approver.id")
        else:
            return
        action.decision = "require-approval"
        action.infer("policy.decision")

    def _read_unchained(self, entry: AuditEntry) -> None:
        if entry.decision_id:
            self.summary.notices["decision BOMs were passed over, since they restate audit entries"] += 1
            return
        if self.source_key is not None:
            raise Rejected("it is not signed, so the source key cannot vouch for it")
        decision = {True: "allow", False: "deny", None: entry.decision}[entry.allowed]
        tool = entry.tool_name or entry.action or text_of(entry.tool)
        if self._adds_to_allowed(entry, tool):
            return
        if not decision or decision.lower() not in _DECISIONS:
            if tool and decision != "checkpoint":
                raise NotUnderstood(f"it names the tool {tool}, and no decision that is known")
            self.pass_over()
            return
        time = parse_time(entry.timestamp)
        arguments = json_text(entry.parameters)
        self.summary.notices["entries carry no hash, so no chain was checked for them"] += 1
        content = [
            entry.agent_id,
            entry.tool_name or entry.action,
            decision,
            arguments and msgspec.json.decode(arguments),
        ]
        key = f"{epoch_seconds(time):.6f}/{sha256(msgspec.json.encode(content, order='sorted')).hexdigest()[:16]}"
        last, now = self._last_unchained, self.place
        if now.file != last.file or (now.line, now.item) <= (last.line, last.item):
            self._unchained = Recent()
        # Equal entries in one file are separate calls under a coarse clock; in another file they are copies.
        number = self._unchained[key] = (self._unchained.get(key) or 0) + 1
        self._last_unchained = now
        action = Action(f"{key}/{number}", tool, "unknown", time, arguments, actor=entry.agent_id)
        _decide(action, _DECISIONS.get(decision.lower()))
        if arguments and b"[REDACTED]" in arguments:
            action.arguments = None
        if entry.approval_status:
            action.decision = "require-approval"
            action.infer("policy.decision")
            if entry.approval_status == "approved":
                action.approval = Approval()
            elif entry.approval_status == "pending" and not entry.allowed:
                action.status = "waiting"
        self._last_allowed = action if entry.event_type == "ALLOWED" else None
        self._finished.hold(action)

    def _adds_to_allowed(self, entry: AuditEntry, tool: str | None) -> bool:
        """Joins a trail's TRANSACTION to the call that was just allowed, which it may hold for an approval."""
        action = self._last_allowed
        if (
            not action
            or entry.event_type != "TRANSACTION"
            or (action.actor, action.tool) != (entry.agent_id, tool)
        ):
            return False
        if decision := _DECISIONS.get(entry.decision):
            _decide(action, decision)
        action.records, self._last_allowed = action.records + 1, None
        return True


def _is_one_call(decided: _Decided, entry: AuditEntry, execution: Action) -> bool:
    """Whether a decision and an execution are one call. Only a trace id joins a denial to a success."""
    action, earlier = decided.action, decided.entry
    if earlier.trace_id and entry.trace_id:
        return earlier.trace_id == entry.trace_id
    agrees = (action.status == "blocked") == (execution.status == "blocked")
    return (
        agrees
        and execution.decision in (None, action.decision)
        and action.resource in (None, execution.resource)
    )


def _fit(decided: _Decided, entry: AuditEntry, execution: Action) -> tuple[bool, ...]:
    """Ranks a decision for an execution. Threads interleave, so the latest may be another call's."""
    action = decided.action
    return (
        bool(entry.trace_id and decided.entry.trace_id),
        action.status != "waiting",
        action.arguments == execution.arguments,
        action.resource == execution.resource,
    )


def _actor(did: str | None) -> str | None:
    return None if did in (_GUARD, "*") else did


def _tool(entry: AuditEntry) -> str | None:
    """Returns the tool's name, which is `action` unless the middleware put its own step there."""
    if entry.action in ("start", "complete", "deny", "quarantine") and entry.event_type != "agent_action":
        return text_of(entry.data.get("tool")) or entry.resource or entry.action
    return entry.action


def _action(entry: AuditEntry, time: datetime, status: Status) -> Action:
    data, tool = entry.data, _tool(entry)
    action = Action(
        entry.entry_id or "",
        tool,
        status,
        time,
        policy=text_of(data.get("policy") or data.get("policy_name")),
        policy_version=entry.policy_version,
        actor=_actor(entry.agent_did),
        system=entry.target_did,
        resource=None if entry.resource == tool else entry.resource,
        environment=entry.environment,
    )
    if not action.policy:
        rule = text_of(data.get("rule") or data.get("matched_rule")) or entry.matched_rule
        unnamed = _GUARD if entry.agent_did == _GUARD else "default" if "rule" in data else None
        action.policy = rule or unnamed
        action.inferred = ("policy.name",)
    if isinstance(data.get("arguments"), dict):
        action.arguments = msgspec.json.encode(data["arguments"])
    elif isinstance(data.get("action"), dict):  # the client logs the context that it evaluated
        action.arguments = msgspec.json.encode(data)
        action.infer("arguments_hash")
    return action


def _decision(entry: AuditEntry, time: datetime) -> Action:
    """Reads an entry written before the call. The hashed `outcome` overrides `policy_decision`."""
    action = _action(entry, time, "unknown")
    stated, hashed = _DECISIONS.get(entry.policy_decision), _DECISIONS.get(entry.outcome)
    if hashed == "deny" and stated in ("require-approval", "escalate"):
        _decide(action, stated)
        action.status, action.error_code = "blocked", "approval-missing"
        action.infer("execution.error_code")
    elif hashed or stated:
        _decide(action, hashed or stated)
    elif entry.outcome in ("warn", "log") or entry.event_type in ("tool_blocked", "policy_violation"):
        _decide(action, "deny")  # govern() runs a call only on allow
        action.infer("policy.decision")
    else:
        _decide(action, "allow" if entry.outcome == "success" else None)
        action.infer("policy.decision")
    return action


def _decide(action: Action, decision: Decision | None) -> None:
    action.decision = decision
    action.status = (
        "unknown" if decision in ("allow", None) else "blocked" if decision == "deny" else "waiting"
    )
    action.infer("execution.status")
    if action.status != "blocked":
        action.infer("execution.completed_at")
