"""Turns other products' logs into receipts.

An adapter reads a vendor's records and gives neutral `Action`s; `receipts.py` alone makes receipts of them.
"""

from agentboundary.adapters.importer import import_logs
from agentboundary.adapters.model import Action, Adapter, Approval, NotUnderstood, Rejected
from agentboundary.adapters.summary import Summary

__all__ = ["Action", "Adapter", "Approval", "NotUnderstood", "Rejected", "Summary", "import_logs"]
