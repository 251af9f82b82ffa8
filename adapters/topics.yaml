# The fields of a vendor's record on which each requirement of docs/spec rests.
# A scenario belongs to the first topic that lists one of its requirements.
topics:
  The arguments of an approved call:
    APR-4 LIFE-4: [arguments_hash, approval.approved_at]
  Who approved:
    APR-1 VER-11 REC-7: [approval.approver.id]
  When it was approved:
    APR-2 APR-5 VER-12 ERR-5 ERR-7 ERR-16 ERR-17: [approval.approved_at, execution.completed_at]
  An approval is used once:
    APR-3 ERR-6: [approval.approver.id, approval.approved_at]
  Nothing runs unapproved:
    LIFE-3 VER-3 VER-10 ERR-1 ERR-2: [policy.decision, execution.status]
  Nothing runs after a denial:
    LIFE-2 VER-9 ERR-4: [policy.decision, execution.status]
  The decision follows from the policy:
    POL-1 POL-2 COND-1 KIND-1: [policy.name, policy.version, policy.decision, tool.name]
    ERR-8 COND-2 COND-3 COND-4 COND-5 COND-6 COND-7 COND-8 COND-9 DEC-1 DEC-2 KIND-2: [policy.name, policy.version, policy.decision, arguments_hash]
  Which policy decided:
    REC-5: [policy.name, policy.version, policy.decision]
    VER-8: [policy.name, policy.version]
  The arguments:
    HASH-1 VER-5 ERR-11: [arguments_hash]
  The outcome and its time:
    REC-6 LIFE-1 LIFE-5: [execution.status]
    REC-8 VER-13 ERR-3: [execution.completed_at]
  Who acted, and on what:
    REC-3 REC-4: [tool.name]
  A field that was edited later:
    VER-6 HASH-2: []

# These concern only what the import itself makes: syntax, ids, links, notes, scores and the ledger; or a sandbox's receipts.
ours: [REC-1, REC-2, VER-1, VER-2, VER-4, VER-7, ERR-9, ERR-10, ERR-12, ERR-13, ERR-14, ERR-15, CHAIN, PROV, LOG, LED, FMT, ANC, SIG, STO, KEY, PRV, PROT, NOTE, SBX]
