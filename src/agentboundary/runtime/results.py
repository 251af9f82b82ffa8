"""Records what an action returned: its id, and a hash of it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from agentboundary.errors import InputError
from agentboundary.receipt.hashes import compute_arguments_hash
from agentboundary.receipt.notes import RESULT_ERROR, RESULT_HASH, split_notes, with_notes
from agentboundary.receipt.sealing import Privacy, for_receipt
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.identity import id_text
from agentboundary.runtime.values import Converters, Unrecordable, json_form

_MAX_ID_LENGTH = 4096

ResultId = str | Callable[[Any], Any]
"""The name of the result's key or attribute that holds its id, or a function that returns the id."""


def compute_result_hash(result: Any, converters: Converters | None = None) -> str:
    """Returns the `result_hash` that an action with this result records. A secret type counts as null."""
    try:
        return compute_arguments_hash(json_form(result, converters or {}, reveals_secrets=False))
    except Unrecordable as problem:
        raise InputError(f"the result{''.join(problem.steps):.200} {problem}") from None


class ResultOptions(NamedTuple):
    """What to record of a result."""

    result_id: ResultId | None
    hash_result: bool
    converters: Converters

    def outcome(self, result: Any) -> Outcome:
        """Returns a success, since the action has run. What could not be derived is named in a note."""
        text, notes, errors = "", {}, []
        if self.hash_result:
            try:
                notes[RESULT_HASH] = compute_result_hash(result, self.converters)
            except Exception as error:
                errors.append(f"hash:{type(error).__name__}")
        try:
            text = self._id_of(result)
        except Exception as error:
            errors.append(f"id:{type(error).__name__}")
        if errors:
            notes[RESULT_ERROR] = ",".join(errors)
        return Outcome(result_ref=with_notes(text, notes) or None)

    def _id_of(self, result: Any) -> str:
        if isinstance(where := self.result_id, str):
            found = result[where] if isinstance(result, Mapping) else getattr(result, where)
        else:
            found = where(result) if where else None
        text = "" if found is None else id_text("result_id", found)
        if len(text) > _MAX_ID_LENGTH:  # the receipt has to fit in the ledger
            raise InputError(f"a result's id may have at most {_MAX_ID_LENGTH} characters")
        return text


def result_reference(of_action: str | None, of_outcome: str | None, privacy: Privacy) -> str:
    """Returns a receipt's `result_ref`: the outcome's text or else the action's, and the notes of both."""
    if not all(isinstance(given, str | None) for given in (of_action, of_outcome)):
        return of_outcome or of_action or ""  # for the schema to refuse
    earlier, earlier_notes = split_notes(of_action or "")
    text, notes = split_notes(of_outcome or "")
    text = for_receipt(text or earlier, privacy)
    return with_notes(text, earlier_notes | notes) if earlier_notes or notes else text
