# What is mutated. docs/mutation.md says why the rest is not.

# Code that only words a message: besides the arguments of a raised exception, what is assigned to these variables,
# and the arguments of these calls, after so many that count. A scenario sees codes and verdicts, never a message.
wording:
  variables: [message, reason, meaning, fate, who, asked, label]
  calls: {tally.add: 1, ._fail: 1, Objection: 1, printable: 0, not_checked.append: 0}

# Each file is mutated whole, but for the definitions under it:
#   words: only makes text for people, or the part of a report that is neither a code nor the verdict
#   writes: only makes or signs evidence
#   elsewhere: only the sandbox, a cluster, an approver's tools or queries call it
mutated:
  Verifier's rules:
    verifier/rules.py:
      words: [span_in_words]
    verifier/single.py:
    verifier/approvals.py:
      words: [SeenVote, ApprovalCheck._backing, ApprovalCheck._count]
    verifier/decisions.py:
      words: [policy_label, mismatch]
    verifier/merge.py:
  Policy evaluation:
    policy/actions.py:
      words: [Policy.__repr__]
      elsewhere: [Policy.__reduce__]
    policy/approvals.py:
      elsewhere: [Roster.__reduce__, ApprovalRules.takes_anyone, ApprovalRules.admits]
    policy/conditions.py:
    policy/kinds.py:
    policy/partial.py:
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
