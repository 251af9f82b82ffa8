"""`agentboundary.verify`: reads what the user trusts, and hands that and the evidence to the verifier."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from agentboundary.errors import InputError
from agentboundary.ledger.keys import own_verifier_key
from agentboundary.policy.actions import PolicySource, load_policies
from agentboundary.verifier.log import Progress, VerifyOptions, verify_evidence
from agentboundary.verifier.result import Report
from agentboundary.verifier.single import check_options
from agentboundary.verifier.trust import Trust, parse_key, read_checkpoint

__all__ = ["verify"]

StrPath = str | os.PathLike[str]


def verify(
    paths: StrPath | Iterable[StrPath],
    *,
    level: int | None = None,
    policies: PolicySource | None = None,
    arguments: StrPath | None = None,
    keys: str | Sequence[str] = (),
    since: StrPath | None = None,
    min_completeness: float | None = None,
    workspace: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    activity: bool = False,
) -> Report:
    """Runs every check that the input allows. Raises `InputError` only if it cannot be read.

    `paths` are logs, folders, ledgers, exported archives or proofs; "-" is standard input.
    `keys` are the verifier keys to trust; without any, this user's own key is trusted.
    """
    check_options(level, min_completeness)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    names = _names(paths)
    if "" in (*names, policies, arguments, since):  # an unset variable, which would mean the current folder
        raise InputError("a path is empty")
    if [*names, arguments].count("-") > 1:
        raise InputError("standard input can be read only once")
    given = [parse_key(key) for key in ([keys] if isinstance(keys, str) else keys)]
    trusted = given or list(filter(None, [own_verifier_key()]))
    trust = Trust(
        keys=trusted,
        demands_signature=bool(given),
        earlier=None if since is None else read_checkpoint(Path(since), trusted),
        policies=None if policies is None else load_policies(policies),
    )
    others = [os.fspath(path) for path in (policies, arguments) if isinstance(path, str | os.PathLike)]
    options = VerifyOptions(
        level=level,
        arguments=None if arguments is None else os.fspath(arguments),
        not_evidence=[other for other in others if other not in names],
        min_completeness=min_completeness,
        workspace=Path(workspace) if workspace else None,
        jobs=jobs,
        scheduler=scheduler,
        activity=activity,
    )
    return verify_evidence(names, trust, options, progress)


def _names(paths: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(p) for p in paths]
