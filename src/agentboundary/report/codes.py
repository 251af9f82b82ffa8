"""Each finding's code in plain words: what it is about, a title, and what to do next."""

from enum import Enum, auto
from typing import NamedTuple


class Topic(Enum):
    """What a finding bears on. `claims` says which statements each one rules out."""

    SIGNATURE = auto()
    SIGNED_CONTENT = auto()
    HISTORY = auto()
    EXTENT = auto()
    FORM = auto()
    HASHES = auto()
    ARGUMENTS = auto()
    POLICIES = auto()
    DECISIONS = auto()
    DENIALS = auto()
    APPROVALS = auto()
    TIME = auto()
    ASIDE = auto()
    """It bears on no statement."""
    UNKNOWN = auto()
    """It may bear on any."""


class Wording(NamedTuple):
    topic: Topic
    title: str
    advice: str


_COPY = "Ask the ledger's owner for a backup or an earlier export, verify it, and compare the two."
_GROUPS: list[tuple[Topic, str, dict[str, str]]] = [
    (
        Topic.SIGNATURE,
        "Confirm the key with the ledger's owner by another route, and ask for a fresh export.",
        {
            "CHECKPOINT_MISSING": "The signature is missing",
            "CHECKPOINT_INVALID": "The signature is not valid",
            "CHECKPOINT_FOREIGN_KEY": "Another key signed this",
            "KEY_CHANGE_INVALID": "A change of key is not valid",
            "KEY_CHANGE_CONFLICT": "A key handed over twice",
            "LEDGER_OWNER_MISMATCH": "The key is not that of the ledger's owner",
        },
    ),
    (
        Topic.SIGNATURE,
        "Ask the key's owner what happened, and confirm these actions with the systems that they touched.",
        {"KEY_STOLEN": "A stolen key signed this", "KEY_RETIRED": "A retired key went on signing"},
    ),
    (
        Topic.SIGNATURE,
        "Confirm each key and ledger in the trust file with its owner, and verify again.",
        {"TRUST_UNCONFIRMED": "The trust file is still a draft"},
    ),
    (
        Topic.SIGNED_CONTENT,
        _COPY,
        {
            "CHECKPOINT_ROOT_MISMATCH": "The receipts are not those that were signed",
            "LEDGER_TRUNCATED": "Signed receipts were removed",
            "PROOF_INVALID": "A proof does not hold",
            "RANGE_INVALID": "A part of a ledger is damaged",
        },
    ),
    (
        Topic.SIGNED_CONTENT,
        "Ask for a fresh export. Until then, do not rely on the last receipts.",
        {"UNSIGNED_RECEIPTS": "The last receipts are not signed"},
    ),
    (
        Topic.HISTORY,
        "Keep both checkpoints, since they are the proof, and ask the ledger's owner for the earlier history.",
        {
            "LEDGER_REWRITTEN": "History was rewritten",
            "LEDGER_ROLLED_BACK": "The ledger has become shorter",
            "LEDGER_FORKED": "One ledger has two histories",
        },
    ),
    (
        Topic.EXTENT,
        "Ask for what is missing, and verify everything together.",
        {
            "NO_RECEIPTS": "There are no receipts",
            "TORN_LAST_LINE": "A file is cut short",
            "FILE_NOT_READ": "A file was not read",
            "LEDGER_PARTIAL": "Only part of a ledger is here",
            "LEDGER_MISSING": "A ledger that you expect is missing",
            "LEDGER_REPLACED": "A ledger was replaced or left out",
            "WITNESSED_LEDGER_MISSING": "A ledger that a witness saw is missing",
            "ARCHIVE_MISSING": "Archived receipts are missing",
            "RECEIPTS_ARCHIVED": "Some receipts are in an archive",
            "HISTORY_NOT_SHOWN": "Two checkpoints cannot be compared",
        },
    ),
    (
        Topic.FORM,
        "No other check could read these. Ask whoever made the file for the originals.",
        {
            "INVALID_JSON": "A record cannot be read",
            "SCHEMA_INVALID": "A record is not well formed",
            "LEVEL_3_ARGUMENTS_HASH_REQUIRED": "A receipt has no hash of its arguments",
            "LEVEL_3_RECEIPT_HASH_REQUIRED": "A receipt has no hash",
        },
    ),
    (
        Topic.HASHES,
        "Ask for the original of each receipt by its id, from a backup or an earlier export, and find out who could "
        "write to this file.",
        {
            "LEVEL_3_RECEIPT_HASH_MISMATCH": "A receipt was edited",
            "LEVEL_4_BROKEN_CHAIN": "A receipt was changed or removed",
        },
    ),
    (
        Topic.HASHES,
        "See whether one file was given twice. If not, ask the recorder's owner why the id was used again.",
        {"LEVEL_4_RECEIPT_ID_REPLAY": "A receipt's id appears twice"},
    ),
    (
        Topic.ARGUMENTS,
        "Ask for an export that has the original arguments and openings.",
        {
            "LEVEL_3_ARGUMENTS_HASH_MISMATCH": "The arguments are not those that were recorded",
            "LEVEL_3_OPENING_MISMATCH": "A private value is not the one that was sealed",
            "ARGUMENTS_MISSING": "Some arguments are missing",
        },
    ),
    (
        Topic.POLICIES,
        "Ask for a fresh export, and for the approved policies. Pass those with --policies.",
        {
            "POLICY_STORE_MISMATCH": "The policies are not those that were signed",
            "UNSIGNED_POLICY": "A stored policy is not signed",
            "RECORD_INVALID": "One of the ledger's own records is not valid",
            "RECORD_MISSING": "One of the ledger's own records is missing",
        },
    ),
    (
        Topic.POLICIES,
        "Verify again with a newer release of agentboundary.",
        {"RECORD_UNKNOWN": "The ledger has a record of an unknown kind"},
    ),
    (
        Topic.DECISIONS,
        "Ask which policy was in force at that time, and review what the action did.",
        {
            "LEVEL_4_POLICY_DECISION_MISMATCH": "A decision does not follow from the policy",
            "LEVEL_4_POLICY_DOWNGRADE": "An action was judged by another policy",
            "CAPABILITY_RESERVED": "An action poses as one of the ledger's own records",
        },
    ),
    (
        Topic.DECISIONS,
        "If these actions matter, ask for what the check lacked, or review them by hand.",
        {
            "POLICIES_NOT_APPLIED": "Your policies could not be applied",
            "DECISION_NOT_CHECKED": "A decision could not be checked",
            "DECISION_BY_EARLIER_RULES": "A decision was made by an earlier release's rules",
        },
    ),
    (
        Topic.DENIALS,
        "Treat it as an incident: find out what the action did, and why the denial did not stop it.",
        {"LEVEL_4_DENY_EXECUTED": "A denied action ran"},
    ),
    (
        Topic.APPROVALS,
        "Ask the approvers whether they agreed to this very action, and review what it did.",
        {
            "LEVEL_2_APPROVAL_REQUIRED": "An action ran without the approval that it required",
            "LEVEL_4_ESCALATE_EXECUTED": "An action that was sent to a person ran without approval",
            "LEVEL_4_APPROVAL_AFTER_EXECUTION": "An approval came after its action",
            "LEVEL_4_APPROVAL_MISMATCH": "An approval was given for something else",
            "LEVEL_4_APPROVAL_REPLAY": "An approval was used twice",
            "LEVEL_4_STALE_APPROVAL": "An approval was too old",
            "LEVEL_4_UNAUTHORIZED_APPROVER": "The approver was not allowed to approve",
            "APPROVAL_BY_ACTOR": "An actor approved their own action",
            "APPROVAL_MALFORMED": "An approval cannot be read",
            "APPROVAL_REFUSED": "A refused action ran",
            "APPROVAL_SIGNATURE_INVALID": "An approver's signature is not valid",
            "APPROVAL_TOO_FEW": "Too few people approved",
            "APPROVAL_UNSIGNED": "An approval is not signed",
        },
    ),
    (
        Topic.TIME,
        "Ask the ledger's owner about their clock and their anchoring, and confirm the dates by other records.",
        {
            "ANCHOR_INVALID": "A witness's signature or a time stamp is not valid",
            "ANCHOR_OVERDUE": "Receipts waited too long for a witness or a time stamp",
            "NOT_ANCHORED": "Some receipts lack a witness or a time stamp",
            "DATED_AFTER_ANCHOR": "A receipt was seen before its own date",
            "RECEIPT_LATE": "A receipt was added long after its date",
            "TIME_IN_FUTURE": "A receipt is dated in the future",
            "TIME_OUT_OF_ORDER": "Dates are out of order",
            "LEVEL_4_COMPLETED_BEFORE_ISSUED": "A receipt was issued long after its action",
        },
    ),
    (
        Topic.ASIDE,
        "Ask how these receipts were made, and rely only on the values that were observed.",
        {
            "LEVEL_4_COMPLETENESS_SCORE_MISMATCH": "A receipt misstates its completeness",
            "LEVEL_4_COMPLETENESS_BELOW_THRESHOLD": "Too little of an action was observed",
        },
    ),
    (
        Topic.ASIDE,
        "Find out what changed these files outside the sandbox, or ask for the whole ledger.",
        {
            "WORKSPACE_MISMATCH": "A file differs from what was committed",
            "WORKSPACE_INCOMPLETE": "The workspace could not be compared in full",
        },
    ),
    (
        Topic.ASIDE,
        "Ask for an export with all the openings, or with none.",
        {"OPENING_MISSING": "Some private values are missing"},
    ),
    (
        Topic.ASIDE,
        "Ask the ledger's owner to finish the erasure, and delete older copies.",
        {"ERASURE_UNFINISHED": "Erased values are still here"},
    ),
    (
        Topic.ASIDE,
        "Bring your trust file up to date.",
        {
            "ACCEPTANCE_UNUSED": "An acceptance matches no finding",
            "LEDGER_UNEXPECTED": "A ledger is not in your trust file",
        },
    ),
    (
        Topic.ASIDE,
        "",
        {
            "ARGUMENTS_ERASED": "Arguments were erased",
            "CHAIN_FORK": "Several receipts follow one",
            "FILE_SKIPPED": "A file was skipped",
            "IMPORT_LATE": "Receipts were imported after their dates",
            "INTERRUPTED_LATE": "An interrupted action was recorded later",
            "NOT_CHECKED": "A check could not run",
            "POLICY_TEXT_DIFFERS": "Two ledgers word one policy differently",
            "WORKSPACE_NOT_CHECKED": "One of Git's own files has changed",
        },
    ),
]
_WORDINGS = {
    code: Wording(topic, title, advice) for topic, advice, titles in _GROUPS for code, title in titles.items()
}


def wording_of(code: str) -> Wording:
    return _WORDINGS.get(code) or Wording(Topic.UNKNOWN, code, "Ask the ledger's owner to explain it.")
