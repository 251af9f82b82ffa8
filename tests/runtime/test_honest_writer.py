"""Whatever happens to its clock, its processes and its policies, a boundary writes a ledger that verifies."""

import json
import os
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agentboundary import ActionBlocked, Boundary, InputError, check_conformance, compute_receipt_hash, verify
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker, Fate, ToolCall
from agentboundary.ledger.errors import AlreadyRecorded, KeyTaken, LedgerError
from agentboundary.receipt.approvals import read_answers
from agentboundary.receipt.times import SECOND, format_time, instant
from agentboundary.runtime import endings
from tests.ledger.support import POLICIES, assert_verified, die, exit_code, fork, receipts_in
from tests.runtime.approvers import SecurityKey, on_device

START = datetime(2026, 6, 15, 12, tzinfo=UTC)
LEAD = "user:release-manager"


class Clock:
    """Stands still, except that it takes one of the planned steps before each reading."""

    def __init__(self):
        self.now, self.planned = START, []

    def __call__(self):
        self.step(self.planned.pop() if self.planned else 0)
        return self.now

    def step(self, seconds):
        self.now += timedelta(seconds=seconds)


def deploying(ledger, clock, asked=None):
    def approve(request):
        if asked is not None:
            asked.append(request.id)
        return request.approve(LEAD)

    boundary = Boundary(ledger, POLICIES, approver=approve, clock=clock)
    return boundary, boundary.describe("k8s.deploy", {}, system="k8s")


@pytest.mark.parametrize(
    ("step", "end", "source"),
    [
        (3 * 86400, 3 * 86400, "observed"),
        (601, 601, "observed"),
        (0, 1e-6, "inferred"),
        (-0.05, 1e-6, "inferred"),
    ],
)
def test_an_approved_action_is_issued_when_it_is_let_through(tmp_path, step, end, source):
    boundary, action = deploying(tmp_path, clock := Clock())
    with boundary.begin(action):
        clock.step(step)
        boundary.call("stripe.refund", dict, {}, system="s")
    receipt = receipts_in(tmp_path)[1]
    assert receipt["issued_at"] == format_time(START)
    assert receipt["execution"]["completed_at"] == format_time(START + timedelta(seconds=end))
    assert receipt["provenance"]["execution.completed_at"] == source
    assert_verified(tmp_path, 2)


@pytest.mark.parametrize(
    ("issued", "completed", "codes"),
    [
        (600, 9000, []),
        (601, 9000, ["LEVEL_4_STALE_APPROVAL"]),
        (9000, 601, ["LEVEL_4_STALE_APPROVAL"]),
        (-1, 5, ["LEVEL_4_APPROVAL_AFTER_EXECUTION"]),
        (0, 0, ["LEVEL_4_APPROVAL_AFTER_EXECUTION"]),
    ],
)
def test_an_approval_must_be_good_when_the_action_is_let_through(tmp_path, issued, completed, codes):
    boundary, action = deploying(tmp_path, Clock())
    receipt = boundary.begin(action).finish()
    receipt["issued_at"] = format_time(START + timedelta(seconds=issued))
    receipt["execution"]["completed_at"] = format_time(START + timedelta(seconds=completed))
    receipt["receipt_hash"] = compute_receipt_hash(receipt)
    findings = check_conformance(receipt, arguments={}, policies=POLICIES)
    assert [finding.code for finding in findings if finding.severity == "fail"] == codes


@pytest.mark.parametrize(("delay", "questions"), [(600, 1), (601, 2), (-1, 2)])
def test_a_resumed_action_asks_again_unless_its_approval_is_still_good(tmp_path, delay, questions):
    boundary, action = deploying(tmp_path, clock := Clock(), asked := [])
    boundary.detach(boundary.begin(action), "key")
    clock.step(delay)
    with boundary.resume("key"):
        clock.step(86400)
    [receipt] = receipts_in(tmp_path)
    assert asked == [receipt["receipt_id"]] * questions
    assert receipt["issued_at"] == format_time(START + timedelta(seconds=delay))
    assert_verified(tmp_path)


@pytest.mark.parametrize(("delay", "source"), [(600, "observed"), (601, "inferred"), (-1, "inferred")])
def test_an_action_that_format_1_dated_at_its_detaching_is_finished(tmp_path, delay, source):
    boundary, action = deploying(tmp_path, clock := Clock())
    intent = boundary.begin(action).intent()
    clock.step(delay)
    intent.draft["issued_at"] = intent.draft["execution"]["completed_at"] = format_time(clock.now)
    boundary.ledger.write_intent(intent, "key", intended=True)
    assert boundary.resume("key").finish()["provenance"]["issued_at"] == source
    assert_verified(tmp_path, 1)


def test_an_attempt_that_is_kept_past_its_approval_is_not_entered(tmp_path):
    boundary, action = deploying(tmp_path, clock := Clock())
    attempt = boundary.begin(action)
    clock.step(601)
    with pytest.raises(ActionBlocked, match="more than 600 seconds old"), attempt:
        pytest.fail()
    assert_verified(tmp_path, 1)


MAX_AGE = 60
DEVICES = {LEAD: SecurityKey(), "user:second": SecurityKey("ecdsa")}
SIGNERS = [{"id": name, "keys": [device.public]} for name, device in DEVICES.items()]
ANSWERS = {
    "claims": lambda request: request.approve(LEAD),
    "signs": lambda request: on_device(request, LEAD, DEVICES[LEAD]),
    "second signs": lambda request: on_device(request, "user:second", DEVICES["user:second"]),
    "forges": lambda request: on_device(request, LEAD, DEVICES["user:second"]),
    "refuses": lambda request: request.refuse("no", "user:second"),
}
RULES = [
    {"rule": "require-approval", "approvers": [{"id": LEAD}], "approval_max_age_seconds": MAX_AGE},
    {"rule": "escalate", "approval_max_age_seconds": MAX_AGE},
    {"rule": "require-approval", "approvers": [{"id": "user:other"}]},
    {"rule": "allow"},
    {"rule": "deny"},
    {"rule": "require-approval", "approvers": SIGNERS, "approval_max_age_seconds": MAX_AGE},
    {"rule": "escalate", "approvers": SIGNERS, "approval_max_age_seconds": MAX_AGE, "approvals_required": 2},
]
MANNERS = st.sampled_from(
    [
        ["claims"],
        ["signs"],
        *[["signs", "second signs"]] * 3,
        ["signs", "signs"],
        ["forges", "second signs"],
        ["signs", "refuses"],
    ]
)
STEPS = st.sampled_from([0, 0, 0.05, -0.05, MAX_AGE, MAX_AGE + 1, -3600, 3 * 86400, -3 * 86400])
VERSIONS = st.sampled_from([0, 0, 1, 1, 2, 3, 3, 4, 5, 5, 6, 6])
WRITERS, KEYS = st.integers(0, 1), st.sampled_from("ab")
FATES = st.sampled_from(["returns", "raises", "forks", "is killed"])
REFUSALS = ActionBlocked, AlreadyRecorded, InputError


def policies(version):
    return [{"name": "jobs", "version": str(version), "capabilities": ["job.run"], **RULES[version]}]


class Writers(RuleBasedStateMachine):
    """Two boundaries, their children and a hook share a ledger. Each body notes in a file that it ran."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.ledger, self.log = Path(self.folder.name, "ledger"), Path(self.folder.name, "ran")
        self.log.touch()
        self.clock, self.writers, self.attempts, self.hooked = Clock(), {}, [], []

    @initialize(first=VERSIONS, second=VERSIONS, manner=MANNERS)
    def start(self, first, second, manner):
        self.change_answers(manner)
        self.restart(0, first)
        self.restart(1, second)
        self.writers[0].record([(self.action(), endings.CANCELLED)])

    @rule(writer=WRITERS, version=VERSIONS)
    def restart(self, writer, version):
        if writer in self.writers:
            self.writers[writer].close()
        self.writers[writer] = Boundary(
            self.ledger, policies(version), approver=self.answer, clock=self.clock
        )
        self.attempts = [(owner, attempt) for owner, attempt in self.attempts if self.is_kept(owner, attempt)]

    @rule(manner=MANNERS)
    def change_answers(self, manner):
        self.manner = manner

    def answer(self, request):
        return [ANSWERS[name](request) for name in self.manner]

    def is_kept(self, owner, attempt):
        if owner in self.writers.values():
            return True
        with suppress(LedgerError, InputError):
            attempt.finish("blocked")
        return False

    @rule(now=STEPS, planned=st.lists(STEPS, max_size=5))
    def step_clock(self, now, planned):
        self.clock.step(now)
        self.clock.planned = planned

    def action(self):
        return self.writers[0].describe("job.run", {}, system="s")

    def run(self, get, lasts, fate):
        """Runs a block. One that is to be killed runs in a process of its own."""

        def block():
            process = os.getpid()
            try:
                with suppress(ZeroDivisionError, *REFUSALS):
                    if attempt := get():
                        with attempt:
                            self.body(attempt, lasts, fate)
            finally:
                if os.getpid() != process:
                    os._exit(0)

        if fate == "is killed":
            assert exit_code(fork(block)) in (0, -9)
        else:
            block()

    def body(self, attempt, lasts, fate):
        with open(self.log, "a") as log:
            print(attempt.id, fate.replace(" ", "-"), file=log)
        self.clock.step(lasts)
        if fate == "is killed":
            die()
        if fate == "forks" and (child := os.fork()):
            exit_code(child)
        elif fate != "returns":
            raise ZeroDivisionError

    @rule(writer=WRITERS, lasts=STEPS, fate=FATES)
    def act(self, writer, lasts, fate):
        self.run(lambda: self.writers[writer].begin(self.action()), lasts, fate)

    @rule(writer=WRITERS, method=st.sampled_from(["judge", "begin"]), key=st.none() | KEYS)
    def propose(self, writer, method, key):
        boundary = self.writers[writer]
        with suppress(ActionBlocked, KeyTaken):
            self.attempts.append((boundary, attempt := getattr(boundary, method)(self.action())))
            if key:
                boundary.detach(attempt, key)

    @precondition(lambda self: self.attempts)
    @rule(choice=st.integers(0, 9), lasts=STEPS, fate=FATES)
    def enter_any_attempt(self, choice, lasts, fate):
        self.run(lambda: self.attempts[choice % len(self.attempts)][1], lasts, fate)

    @precondition(lambda self: self.writers[0].detached())
    @rule(writer=WRITERS, after=STEPS, lasts=STEPS, fate=FATES)
    def resume(self, writer, after, lasts, fate):
        self.clock.step(after)
        for key in "ab":
            self.run(lambda key=key: self.writers[writer].resume(key), lasts, fate)
        assert not self.writers[writer].detached().keys() & set("ab")

    @rule(maker=WRITERS, worker=WRITERS, after=STEPS, lasts=STEPS, fate=FATES)
    def hand_over(self, maker, worker, after, lasts, fate):
        self.propose(maker, "begin", "a")
        self.resume(worker, after, lasts, fate)

    @rule(maker=WRITERS, worker=WRITERS, method=st.sampled_from(["judge", "begin"]), after=STEPS)
    def report_without_a_block(self, maker, worker, method, after):
        self.propose(maker, method, "a")
        self.clock.step(after)
        if attempt := self.writers[worker].resume("a"):
            try:
                attempt.finish()
            except InputError:
                attempt.finish("blocked")
            else:
                with open(self.log, "a") as log:
                    print(attempt.id, "returns", file=log)

    @rule(version=st.sampled_from([1, 3, 4]))
    def start_hooked_call(self, version):
        key = f"hook/{len(self.hooked)}"
        verb, _ = self.tracker(version).start_detached(key, CALL, host_can_ask=True)
        self.hooked.append(None if verb == "deny" else key)

    @precondition(lambda self: any(self.hooked))
    @rule(version=VERSIONS, lasts=STEPS, is_reported=st.booleans())
    def end_hooked_calls(self, version, lasts, is_reported):
        self.clock.step(lasts)
        tracker, facts = self.tracker(version), {"prompt": "p", "is_recorded": lambda: True}
        for key in filter(None, self.hooked if is_reported else ()):
            tracker.finish_detached(
                key, CALL, endings.SUCCEEDED, duration=timedelta(seconds=abs(lasts)), **facts
            )
        tracker.abandon_detached("hook/", lambda *_: Fate(endings.UNKNOWN))

    def tracker(self, version):
        file = Path(self.folder.name, "policies.json")
        file.write_text(json.dumps({"policies": policies(version)}))
        return CallTracker(Options(self.ledger, file, False, None, None, 0), "dev", self.clock)

    def teardown(self):
        with self.folder:
            if self.writers:
                self.writers[0].ledger.detached()  # any use of the ledger records what the dead left
                self.check()

    def check(self):
        report = verify(self.ledger, jobs=1)
        failures = [finding for finding in report.findings if finding.severity == "fail"]
        assert (report.verdict, report.level, failures) == ("verified", 4, [])
        receipts = {receipt["receipt_id"]: receipt for receipt in receipts_in(self.ledger)}
        runs = [line.split() for line in self.log.read_text().splitlines()]
        assert len(receipts) == report.receipts
        assert set(Counter(action_id for action_id, _ in runs).values()) <= {1}
        for action_id, fate in runs:
            receipt = receipts[action_id]
            assert receipt["execution"].get("error_code") == ERROR_CODES.get(fate)
            assert receipt["execution"]["status"] == ("failure" if fate in ERROR_CODES else "success")
            entry = RULES[int(receipt["policy"]["version"])]
            assert entry not in (RULES[2], RULES[4])
            if entry["rule"] != "allow":
                votes = read_answers(receipt["approval"]).votes
                for vote in votes:
                    assert 0 <= instant(receipt["issued_at"]) - instant(vote["time"]) <= MAX_AGE * SECOND
                    assert vote["answer"] == "approve"
                    assert "signature" in vote or entry.get("approvers") != SIGNERS
                assert len({vote["approver"]["id"] for vote in votes}) >= entry.get("approvals_required", 1)
        said_to_have_run = {
            action_id
            for action_id, receipt in receipts.items()
            if receipt["execution"]["status"] != "blocked" and receipt["tool"]["name"] != "hooked"
        }
        assert said_to_have_run == {action_id for action_id, _ in runs}


CALL = ToolCall("job.run", {}, None, "host", {"name": "hooked"})
ERROR_CODES = {"raises": "ZeroDivisionError", "is-killed": "interrupted"}


def test_any_history_gives_a_ledger_that_verifies_with_one_receipt_for_each_run():
    run_state_machine_as_test(Writers, settings=settings(max_examples=60, stateful_step_count=25))
