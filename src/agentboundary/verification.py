"""`agentboundary.verify`: reads what the user trusts, and hands that and the evidence to the verifier."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agentboundary.errors import InputError
from agentboundary.ledger.anchors import read_witness_list
from agentboundary.ledger.keys import own_public_key
from agentboundary.policy.actions import Policy, PolicySource, load_policies
from agentboundary.receipt.times import format_time, instant
from agentboundary.tlog.cosignatures import WitnessKey
from agentboundary.verifier.anchor_dates import longest_wait_allowed
from agentboundary.verifier.inputs import Evidence
from agentboundary.verifier.log import Progress, VerifyOptions, verify_evidence
from agentboundary.verifier.observer import Observer
from agentboundary.verifier.result import Report
from agentboundary.verifier.single import check_options
from agentboundary.verifier.trust import Trust, parse_key, read_checkpoint, read_time_authority

__all__ = ["verify"]

StrPath = str | os.PathLike[str]


def verify(
    paths: StrPath | Iterable[StrPath],
    *,
    trust: StrPath | None = None,
    level: int | None = None,
    policies: PolicySource | Iterable[PolicySource] | None = None,
    arguments: StrPath | Iterable[StrPath] | None = None,
    keys: str | Sequence[str] = (),
    since: StrPath | Iterable[StrPath] | None = None,
    witnesses: str | Sequence[str] = (),
    quorum: int | None = None,
    time_authorities: StrPath | Iterable[StrPath] | None = None,
    anchored_within: float | None = None,
    witnessed: StrPath | Iterable[StrPath] | None = None,
    whole: bool | None = None,
    min_completeness: float | None = None,
    workspace: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    prepare: Callable[[Evidence], None] | None = None,
    observer: Observer | None = None,
) -> Report:
    """Runs every check that the input allows. Raises `InputError` only if it cannot be read.

    `paths` are logs, folders, ledgers, exported archives or proofs; "-" is standard input.
    `trust` is a trust file, to which the other arguments add.
    `keys` are the verifier keys to trust; without any, and without a trust file, this user's own key is trusted.
    `policies` is one approved set, as a path or a list of entries, or a list of such sets.
    `witnesses` are the keys of witnesses to trust, and `time_authorities` files of root certificates.
    With either, `anchored_within` is 900 seconds by default, and `math.inf` lifts that limit.
    `witnessed` are witnesses' data folders or saved lists of ledgers.
    `whole` is True to demand archived receipts too, and False to accept part of a ledger.
    `prepare` is private: it is given the evidence before any of it is read.
    `observer` is private too: it is given the bytes that are checked.
    """
    check_options(level, min_completeness)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    names, argument_files, kept = _names(paths), _names(arguments), _names(since)
    certificates, lists = _names(time_authorities), _names(witnessed)
    approved = _policy_sources(policies)
    if "" in (
        *names,
        *approved,
        *argument_files,
        *kept,
        *certificates,
        *lists,
        workspace,
        trust,
    ):  # an unset variable, not the current folder
        raise InputError("a path is empty")
    if [*names, *argument_files].count("-") > 1:
        raise InputError("standard input can be read only once")
    given = [parse_key(key) for key in ([keys] if isinstance(keys, str) else keys)]
    relied_on = Trust(given, demands_signature=bool(given)) if given or trust else _own_keys()
    relied_on = relied_on._replace(
        policies=[load_policies(source) for source in approved],
        witnesses=[
            WitnessKey.parse(key) for key in ([witnesses] if isinstance(witnesses, str) else witnesses)
        ],
        quorum=quorum,
        time_authorities=[read_time_authority(Path(path)) for path in certificates],
        anchored_within=anchored_within,
        witnessed=[line for path in lists for line in read_witness_list(Path(path))],
    )
    others = [
        os.fspath(path)
        for path in (*approved, *argument_files, *kept, *certificates, *lists)
        if isinstance(path, str | os.PathLike)
    ]
    if trust:
        from agentboundary.verifier.trust_file import TrustFile  # not needed at most start-ups

        relied_on = (file := TrustFile(Path(trust))).joined_with(relied_on)
        others += map(os.fspath, file.paths)
    relied_on = relied_on._replace(anchored_within=longest_wait_allowed(relied_on))
    earlier = [*relied_on.earlier, *(read_checkpoint(Path(path), relied_on.keys) for path in kept)]
    options = VerifyOptions(
        level=level,
        arguments=argument_files,
        now=instant(format_time(datetime.now(UTC))),
        not_evidence=others,
        min_completeness=min_completeness,
        workspace=Path(workspace) if workspace else None,
        jobs=jobs,
        scheduler=scheduler,
        observer=observer,
        whole=whole,
        prepare=prepare,
        asks_of_each_receipt=bool(level or approved or workspace or min_completeness),
    )
    try:
        return verify_evidence(names, relied_on._replace(earlier=earlier), options, progress)
    except OSError as error:
        if error.filename is None:
            raise
        raise InputError(f"{error.filename}: {error.strerror}") from error


def _own_keys() -> Trust:
    if not (own := own_public_key()):
        return Trust()
    key, history = own
    keys = [*(change.old for change in history), key]
    return Trust(keys, key_changes=history, owners={each.public: "you" for each in keys})


def _names(paths: StrPath | Iterable[StrPath] | None) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(p) for p in paths or ()]


def _policy_sources(policies: Any) -> list[PolicySource]:
    """Tells one set of policies from a list of sets. An empty list is one set, which denies everything."""
    if policies is None:
        return []
    if isinstance(policies, str | os.PathLike | Mapping):
        return [policies]
    items = list(policies)
    return [items] if not items or any(isinstance(item, Mapping | Policy) for item in items) else items
