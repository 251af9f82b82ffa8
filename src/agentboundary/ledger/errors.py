"""Why a ledger could not be written."""

from agentboundary.errors import AgentBoundaryError, InputError

__all__ = ["AlreadyRecorded", "KeyTaken", "LedgerAltered", "LedgerError", "PolicyChanged"]


class LedgerError(AgentBoundaryError):
    """The ledger cannot take a write now, as on a full disk. A later one may succeed."""


class LedgerAltered(LedgerError):
    """The ledger is not as the holders of its key left it, so nothing more is signed."""


class AlreadyRecorded(LedgerError):
    """The action has its receipt, and cannot have a second."""


class KeyTaken(InputError):
    """Another detached action is open under this key."""


class PolicyChanged(InputError):
    """The ledger holds other text under this policy's name and version."""
