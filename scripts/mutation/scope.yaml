# What is mutated. docs/mutation.md says why the rest is not.

# Code that only words a message: besides the arguments of a raised exception, what is assigned to these variables,
# and the arguments of these calls, after so many that count. A scenario sees codes and verdicts, never a message.
# A file below may name further `variables` and `calls` of its own.
wording:
  variables: [message, reason, meaning, fate, who, label]
  calls: {.add: 1, ._fail: 1, Objection: 1, printable: 0, not_checked.append: 0, sections.append: 0, name_of: 0}

# Each file is mutated whole, but for the definitions under it:
#   words: only makes text for people, or the part of a report that is neither a code nor the verdict
#   writes: only makes or signs evidence
#   elsewhere: only the sandbox, a cluster, an approver's tools or queries call it
mutated:
  Receipts and logs:
    verifier/rules.py:
      words: [span_in_words]
    verifier/single.py:
    verifier/approvals.py:
      words: [SeenVote, ApprovalCheck._backing, ApprovalCheck._count]
    verifier/decisions.py:
      words: [policy_label, mismatch]
    verifier/chunks.py:
      elsewhere: [_count_actions]
      calls: {watch.add: 0, watch.add_invalid: 0, date_changes.append: 0}
    verifier/merge.py:
    verifier/private.py:
      words: [_listed]
      variables: [what]
  Checkpoints and parts:
    verifier/authenticity.py:
      words: [CheckpointCheck.counted_leaves]
      variables: [names]
    verifier/ledgers.py:
      words: [LedgerChecks._differing_policies, _Ledger._note_open_actions, _Ledger.shown]
      variables: [advice, before, sections, read, latest, busiest, signer]
      calls: {Finding: 2, CoveredLedger: 0, sections.insert: 0, policy_set_sections: 0}
    verifier/parts.py:
      words: [Coverage.section]
      variables: [absent, names, more]
    verifier/expected.py:
      variables: [what, whose]
      calls: {Finding: 2}
  Records:
    verifier/records.py:
    verifier/policy_records.py:
      words: [PolicyRecords.listed_sets]
    verifier/recorded_sets.py:
      words: [RecordedSets._count, RecordedSets.count_agreed]
      variables: [outcome]
      calls: {group.report: 2, ._count: 0, count_not_run: 1}
    verifier/archives.py:
    verifier/erasure_records.py:
      words: [_in_words, _as_data]
      variables: [lines]
    verifier/late_outcomes.py:
      words: [_in_words, _as_data]
      variables: [lines, data]
      calls: {_reject: 2, lines.insert: 0}
  Keys:
    verifier/keys.py:
      words: [KeyRecords.finish, KeyRecords.extent, label]
      calls: {_report_invalid: 0}
    verifier/key_misuse.py:
      variables: [which, last]
      calls: {.extent: 0}
  Anchors:
    verifier/anchors.py:
      calls: {Finding: 2}
    verifier/anchor_history.py:
      words: [LedgerAnchors._receipts_within]
      variables: [which, whose, count, witnesses, section]
      calls: {._report: 1, ._demand: 1, _summary.count: 0}
    verifier/anchor_signatures.py:
      variables: [known, untrusted]
    verifier/anchor_times.py:
      words: [time_text, duration_text]
    verifier/anchor_dates.py:
      variables: [allowance, wait, _CLAIMS_IMPORT]
      calls: {report: 1}
    verifier/dates.py:
      words: [DateChange, TimeCheck]
    tlog/timestamps.py:
      writes: [request_timestamp]
  The verdict:
    verifier/conclusion.py:
      words: [Locator]
      variables: [cut_short]
      calls: {Finding: 2, Report: 1, incomplete_because.append: 0}
    verifier/trust.py:
      elsewhere: [parse_key]
  Policy evaluation:
    policy/actions.py:
      words: [Policy.__repr__]
      elsewhere: [Policy.__reduce__]
    policy/approvals.py:
      elsewhere: [Roster.__reduce__, ApprovalRules.takes_anyone, ApprovalRules.admits]
      variables: [asked]
    policy/conditions.py:
    policy/kinds.py:
    policy/partial.py:
  Path rules:
    policy/paths.py:
      words: [PermissionRule.__str__, PathRules.explain, PathRules.overruled]
      writes: [PermissionRule.to_dict, path_arguments, path_policy_entry]
      elsewhere: [PathRules.names_folder]
    policy/path_patterns.py:
      words: [_malformed]
    policy/secret_names.py:
  CEL:
    policy/cel/parser.py:
      words: [CompileError, _unexpected]
    policy/cel/compiler.py:
    policy/cel/functions.py:
    policy/cel/times.py:
    policy/cel/values.py:
  Trees and signatures:
    tlog/merkle.py:
      writes: [InclusionProof.build, ConsistencyProof.build]
    tlog/notes.py:
      writes: [signature_line, Note.encode]
    tlog/checkpoint.py:
      writes: [Checkpoint.of, Checkpoint.text]
    tlog/cosignatures.py:
      writes: [Cosigner]
    tlog/key_changes.py:
      writes: [key_change_text]
    tlog/approver_keys.py:
    tlog/ssh_signatures.py:
      writes: [without_armour]
    tlog/passkeys.py:
      words: [Passkey.fingerprint]
      elsewhere: [registered_passkey]
