"""Check what an AI agent was allowed to do and what it did.

from agentboundary import verify

report = verify("evidence", keys=[verifier_key])
assert report.verdict == "verified"
"""

import importlib
from typing import TYPE_CHECKING, Any

from agentboundary._version import __version__ as __version__

if TYPE_CHECKING:
    from agentboundary.errors import AgentBoundaryError as AgentBoundaryError
    from agentboundary.errors import InputError as InputError
    from agentboundary.receipt.hashes import compute_arguments_hash as compute_arguments_hash
    from agentboundary.receipt.hashes import compute_receipt_hash as compute_receipt_hash
    from agentboundary.receipt.schema import validate_receipt as validate_receipt
    from agentboundary.runtime.boundary import Boundary as Boundary
    from agentboundary.runtime.identity import request_context as request_context
    from agentboundary.runtime.model import ActionBlocked as ActionBlocked
    from agentboundary.runtime.model import AlreadyResumed as AlreadyResumed
    from agentboundary.runtime.model import RecorderUnavailable as RecorderUnavailable
    from agentboundary.runtime.results import compute_result_hash as compute_result_hash
    from agentboundary.runtime.tally import ApprovalPending as ApprovalPending
    from agentboundary.sandbox import AsyncSandbox as AsyncSandbox
    from agentboundary.sandbox import Sandbox as Sandbox
    from agentboundary.verification import verify as verify
    from agentboundary.verifier.single import check_conformance as check_conformance

# Imported on first use, so that `import agentboundary` loads nothing heavy.
_HOMES = {
    "ActionBlocked": "runtime.model",
    "AgentBoundaryError": "errors",
    "AlreadyResumed": "runtime.model",
    "ApprovalPending": "runtime.tally",
    "AsyncSandbox": "sandbox",
    "Boundary": "runtime.boundary",
    "InputError": "errors",
    "RecorderUnavailable": "runtime.model",
    "Sandbox": "sandbox",
    "check_conformance": "verifier.single",
    "compute_arguments_hash": "receipt.hashes",
    "compute_receipt_hash": "receipt.hashes",
    "compute_result_hash": "runtime.results",
    "request_context": "runtime.identity",
    "validate_receipt": "receipt.schema",
    "verify": "verification",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
