# Mutants that give the same decisions, verdicts and failure codes as the code itself, whatever the input.
# That leaves aside the acceptances of a trust file, which quote the words of a verifier's own report.
# A survivor that behaves otherwise is not listed here, even if the specification allows what it does.

verifier/rules.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'module: NO_ARGUMENTS = (3, "[-arguments hash: the arguments were not supplied-]{+XXarguments hash: the arguments were not suppliedXX+}")'
      - 'module: NO_ARGUMENTS = (3, "[-arguments hash: the arguments were not supplied-]{+ARGUMENTS HASH: THE ARGUMENTS WERE NOT SUPPLIED+}")'
      - 'report_invalid: receipt_id = [-printable(receipt["receipt_id"], 60) if isinstance(receipt.g-]{++}None'
      - 'report_invalid: receipt["receipt_id"], 60) if [-isinstance(receipt.get("receipt_id"), str)-]{+(isinstance(receipt.get("receipt_id"), str)) and False+} else None'
      - 'report_invalid: 60) if isinstance(receipt.get([-"receipt_id"-]{+None+}), str) else None'
      - 'report_invalid: 0) if isinstance(receipt.get("[-receipt_id-]{+XXreceipt_idXX+}"), str) else None'
      - 'report_invalid: 0) if isinstance(receipt.get("[-receipt_id-]{+RECEIPT_ID+}"), str) else None'
      - 'report_invalid: = validate_receipt(value) if [-tally.wants_message("SCHEMA_INVALID")-]{+(tally.wants_message("SCHEMA_INVALID")) and False+} else []'
      - 'report_invalid: = validate_receipt(value) if [-tally.wants_message("SCHEMA_INVALID")-]{+(tally.wants_message("SCHEMA_INVALID")) or True+} else []'
      - 'report_invalid: problems = validate_receipt([-value-]{+None+}) if tally.wants_message("SCHE'
      - 'report_invalid: value) if tally.wants_message([-"SCHEMA_INVALID"-]{+None+}) else []'
      - 'report_invalid: alue) if tally.wants_message("[-SCHEMA_INVALID-]{+XXSCHEMA_INVALIDXX+}") else []'
      - 'report_invalid: alue) if tally.wants_message("[-SCHEMA_INVALID-]{+schema_invalid+}") else []'
      - 'report_invalid: more = [-f"; and {len(problems) - 3} more" if len(problems) > 3 else -]{+None+}'
      - 'report_invalid: {len(problems) - 3} more" if [-len(problems) > 3-]{+(len(problems) > 3) and False+} else ""'
      - 'report_invalid: {len(problems) - 3} more" if [-len(problems) > 3-]{+(len(problems) > 3) or True+} else ""'
      - 'report_invalid: more = f"; and {len(problems) [---]{+++} 3} more" if len(problems) > 3'
      - 'report_invalid: re = f"; and {len(problems) - [-3-]{+4+}} more" if len(problems) > 3 e'
      - 'report_invalid: - 3} more" if len(problems) >[--]{+=+} 3 else ""'
      - 'report_invalid: - 3} more" if len(problems) > [-3-]{+4+} else ""'
      - 'report_invalid: e" if len(problems) > 3 else "[--]{+XXXX+}"'
      - 'report_replayed_id: None = None, is_copy: bool = [-False-]{+True+}'
  - why: "`_check_permission` does nothing for `allow`, so this only saves a call."
    mutants:
      - 'ReceiptRules.check: if decision != "[-allow-]{+XXallowXX+}" and execution["status"] != "'
      - 'ReceiptRules.check: if decision != "[-allow-]{+ALLOW+}" and execution["status"] != "'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'ReceiptRules.check: decisions.report(self._tally, [-place-]{+None+}, receipt, claim)'
      - 'ReceiptRules.check: lf._check_permission(receipt, [-place-]{+None+})'
      - 'ReceiptRules.check: self._check_score(receipt, [-place-]{+None+})'
  - why: It takes the shortcut less often, or for times on one UTC date only, and the full check gives the same result.
    mutants:
      - 'check_delay: if issued[:[-10-]{+11+}] == completed[:10] and issued'
      - 'check_delay: if issued[:10] == completed[:[-10-]{+11+}] and issued[-1] == completed['
      - 'check_delay: == completed[:10] and issued[[---]{+++}1] == completed[-1] == "Z":'
      - 'check_delay: == completed[:10] and issued[-[-1-]{+2+}] == completed[-1] == "Z":'
      - 'check_delay: ] and issued[-1] == completed[[---]{+++}1] == "Z":'
      - 'check_delay: and issued[-1] == completed[-[-1-]{+2+}] == "Z":'
      - 'check_delay: sued[-1] == completed[-1] == "[-Z-]{+XXZXX+}":'
      - 'check_delay: sued[-1] == completed[-1] == "[-Z-]{+z+}":'

verifier/single.py:
  - why: It changes only a note that a check did not run. On one receipt, such a note is no failure and there is no verdict.
    mutants:
      - 'module: _NO_PRIOR_IDS = ([-4-]{+5+}, "id replay: prior_receipt_id'
      - 'module: _NO_PRIOR_IDS = (4, "[-id replay: prior_receipt_ids was not supplied-]{+XXid replay: prior_receipt_ids was not suppliedXX+}")'
      - 'module: _NO_PRIOR_IDS = (4, "[-id replay: prior_receipt_ids was not supplied-]{+ID REPLAY: PRIOR_RECEIPT_IDS WAS NOT SUPPLIED+}")'
      - 'module: _NO_PRIOR_HASHES = ([-4-]{+5+}, "chain link: prior_receipt_h'
      - 'module: _NO_PRIOR_HASHES = (4, "[-chain link: prior_receipt_hashes was not supplied-]{+XXchain link: prior_receipt_hashes was not suppliedXX+}")'
      - 'module: _NO_PRIOR_HASHES = (4, "[-chain link: prior_receipt_hashes was not supplied-]{+CHAIN LINK: PRIOR_RECEIPT_HASHES WAS NOT SUPPLIED+}")'
      - 'check_conformance: Finding([-"NOT_CHECKED"-]{+None+}, "info", what) for needed, wh'
      - 'check_conformance: Finding("NOT_CHECKED", [-"info"-]{+None+}, what) for needed, what in +t'
      - 'check_conformance: inding("NOT_CHECKED", "info", [-what-]{+None+}) for needed, what in +tally.u'
      - 'check_conformance: Finding("[-NOT_CHECKED-]{+XXNOT_CHECKEDXX+}", "info", what) for needed, w'
      - 'check_conformance: Finding("[-NOT_CHECKED-]{+not_checked+}", "info", what) for needed, w'
      - 'check_conformance: Finding("NOT_CHECKED", "[-info-]{+XXinfoXX+}", what) for needed, what in +'
      - 'check_conformance: Finding("NOT_CHECKED", "[-info-]{+INFO+}", what) for needed, what in +'
      - 'check_conformance: o", what) for needed, what in [-+-]{+-+}tally.unchecked if needed <= l'
      - 'check_conformance: n +tally.unchecked if needed <[-=-]{++} level'
      - '_check_policy_and_arguments: unchecked[rules.NO_ARGUMENTS] [-+-]{++}= 1'
      - '_check_policy_and_arguments: unchecked[rules.NO_ARGUMENTS] [-+-]{+-+}= 1'
      - '_check_policy_and_arguments: hecked[rules.NO_ARGUMENTS] += [-1-]{+2+}'
      - '_check_policy_and_arguments: ons.count_no_arguments(tally, [-1-]{+2+})'
      - '_check_history: ally.unchecked[_NO_PRIOR_IDS] [-+-]{++}= 1'
      - '_check_history: ally.unchecked[_NO_PRIOR_IDS] [-+-]{+-+}= 1'
      - '_check_history: y.unchecked[_NO_PRIOR_IDS] += [-1-]{+2+}'
      - '_check_history: y.unchecked[_NO_PRIOR_HASHES] [-+-]{++}= 1'
      - '_check_history: y.unchecked[_NO_PRIOR_HASHES] [-+-]{+-+}= 1'
      - '_check_history: nchecked[_NO_PRIOR_HASHES] += [-1-]{+2+}'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'check_conformance: eport_invalid(tally, receipt, [-0-]{+None+})'
      - 'check_conformance: eport_invalid(tally, receipt, [-0-]{+1+})'
      - 'check_conformance: .report_edited_receipt(tally, [-0-]{+None+}, receipt["receipt_id"])'
      - 'check_conformance: port_edited_receipt(tally, 0, [-receipt["receipt_id"]-]{+None+})'
      - 'check_conformance: .report_edited_receipt(tally, [-0-]{+1+}, receipt["receipt_id"])'
      - 'check_conformance: Finding(code, "fail", [-sighting.message-]{+None+}, receipt_id=sighting.receipt_'
      - 'check_conformance: sighting.message, receipt_id=[-sighting.receipt_id-]{+None+})'
      - 'check_conformance: de, "fail", sighting.message, [-receipt_id=sighting.receipt_id-]{++})'
      - '_check_policy_and_arguments: ions, minimum).check(receipt, [-0-]{+None+})'
      - '_check_policy_and_arguments: ions, minimum).check(receipt, [-0-]{+1+})'
      - '_check_policy_and_arguments: ly, decisions).check(receipt, [-0-]{+None+})'
      - '_check_policy_and_arguments: ly, decisions).check(receipt, [-0-]{+1+})'
      - '_check_policy_and_arguments: report_other_arguments(tally, [-0-]{+None+}, receipt["receipt_id"])'
      - '_check_policy_and_arguments: ort_other_arguments(tally, 0, [-receipt["receipt_id"]-]{+None+})'
      - '_check_policy_and_arguments: report_other_arguments(tally, [-0-]{+1+}, receipt["receipt_id"])'
      - '_check_policy_and_arguments: lines = [([-0-]{+1+}, canonical_json(openings and'
      - '_check_policy_and_arguments: decisions.confirm(tally, [-0-]{+None+}, receipt["receipt_id"], claim'
      - '_check_policy_and_arguments: decisions.confirm(tally, [-0-]{+1+}, receipt["receipt_id"], claim'
      - '_check_history: les.report_replayed_id(tally, [-0-]{+None+}, receipt_id)'
      - '_check_history: .report_replayed_id(tally, 0, [-receipt_id-]{+None+})'
      - '_check_history: les.report_replayed_id(tally, [-0-]{+1+}, receipt_id)'
      - '_check_history: les.report_broken_link(tally, [-0-]{+None+}, receipt_id, prior_id, prior_'
      - '_check_history: .report_broken_link(tally, 0, [-receipt_id-]{+None+}, prior_id, prior_id in known)'
      - '_check_history: en_link(tally, 0, receipt_id, [-prior_id-]{+None+}, prior_id in known)'
      - '_check_history: lly, 0, receipt_id, prior_id, [-prior_id in known-]{+None+})'
      - '_check_history: les.report_broken_link(tally, [-0-]{+1+}, receipt_id, prior_id, prior_'
      - '_check_history: eceipt_id, prior_id, prior_id [--]{+not+}in known)'
      - '_check_policy_and_arguments: rules.check_delay(tally, [-0-]{+None+}, receipt["receipt_id"], *time'
      - '_check_policy_and_arguments: rules.check_delay(tally, 0, [-receipt["receipt_id"]-]{+None+}, *times)'
      - '_check_policy_and_arguments: rules.check_delay(tally, [-0-]{+1+}, receipt["receipt_id"], *time'
  - why: It changes only the order of the codes.
    mutants:
      - 'check_conformance: n sorted(tally.sightings, key=[-level_of-]{+None+})'
      - 'check_conformance: de in sorted(tally.sightings, [-key=level_of-]{++})'

verifier/approvals.py:
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: Backing = [-Literal["claimed", "signed", "pinned"]-]{+None+}'
      - 'module: Backing = Literal["[-claimed-]{+XXclaimedXX+}", "signed", "pinned"]'
      - 'module: Backing = Literal["[-claimed-]{+CLAIMED+}", "signed", "pinned"]'
      - 'module: Backing = Literal["claimed", "[-signed-]{+XXsignedXX+}", "pinned"]'
      - 'module: Backing = Literal["claimed", "[-signed-]{+SIGNED+}", "pinned"]'
      - 'module: Literal["claimed", "signed", "[-pinned-]{+XXpinnedXX+}"]'
      - 'module: Literal["claimed", "signed", "[-pinned-]{+PINNED+}"]'
  - why: It changes only how the report lists and counts the votes, after they were checked.
    mutants:
      - 'module: _STRENGTH = {"claimed": [-0-]{+1+}, "signed": 1, "pinned": 2}'
      - 'module: TH = {"claimed": 0, "signed": [-1-]{+2+}, "pinned": 2}'
      - 'module: d": 0, "signed": 1, "pinned": [-2-]{+3+}}'
      - 'ApprovalCheck.check: as_run or answers.origin else [-True-]{+False+}'
      - 'ApprovalCheck.check: SeenVote([-one.approver, one.vote["answer"], self._backing(one, policy)-]{+None, one.vote["answer"], self._backing(one, policy) if is_i+})'
      - 'ApprovalCheck.check: SeenVote([-one.approver, one.vote["answer"], self._backing(one, policy)-]{+one.approver, None, self._backing(one, policy) if is_its_own+})'
      - 'ApprovalCheck.check: self._backing(one, policy) if [-is_its_own-]{+(is_its_own) and False+} else "claimed"'
      - 'ApprovalCheck.check: self._backing(one, policy) if [-is_its_own-]{+(is_its_own) or True+} else "claimed"'
      - 'ApprovalCheck._check_subject: return [-True-]{+False+}'
      - 'ApprovalCheck._check_subject: return [-False-]{+True+}'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'ApprovalCheck._check_subject: other = [-"another receipt or other arguments"-]{+None+}'
      - 'ApprovalCheck._check_subject: other = "[-another receipt or other arguments-]{+XXanother receipt or other argumentsXX+}"'
      - 'ApprovalCheck._check_subject: other = "[-another receipt or other arguments-]{+ANOTHER RECEIPT OR OTHER ARGUMENTS+}"'
      - 'ApprovalCheck._check_subject: other = [-f"another ledger, ''{printable(answers.origin or '''', 120)}''"-]{+None+}'
      - 'ApprovalCheck._check_ages: event = [-"ended" if used == completed else "was let through"-]{+None+}'
      - 'ApprovalCheck._check_ages: event = "ended" if [-used == completed-]{+(used == completed) and False+} else "was let through"'
      - 'ApprovalCheck._check_ages: event = "ended" if [-used == completed-]{+(used == completed) or True+} else "was let through"'
      - 'ApprovalCheck._check_ages: event = "[-ended-]{+XXendedXX+}" if used == completed else "w'
      - 'ApprovalCheck._check_ages: event = "[-ended-]{+ENDED+}" if used == completed else "w'
      - 'ApprovalCheck._check_ages: event = "ended" if used [-=-]{+!+}= completed else "was let thro'
      - 'ApprovalCheck._check_ages: d" if used == completed else "[-was let through-]{+XXwas let throughXX+}"'
      - 'ApprovalCheck._check_ages: d" if used == completed else "[-was let through-]{+WAS LET THROUGH+}"'

verifier/decisions.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'module: NOT_APPLIED = "[-the approved policies could not be applied:-]{+XXthe approved policies could not be applied: XX+}"'
      - 'module: NOT_APPLIED = "[-the approved policies could not be applied-]{+THE APPROVED POLICIES COULD NOT BE APPLIED+}: "'
      - 'module: _NO_POLICY = "[-policy version, decision, approver and approval age: the pol-]{+XXpolicy version, decision, approver and approval age: the p+}"'
      - 'module: _NO_POLICY = "[-policy version, decision, approver and approval age: the pol-]{+POLICY VERSION, DECISION, APPROVER AND APPROVAL AGE: THE POL+}"'
      - 'module: _NO_ARGUMENTS = "[-the arguments are needed, and were not supplied or do not ma-]{+XXthe arguments are needed, and were not supplied or do not +}"'
      - 'module: _NO_ARGUMENTS = "[-the arguments are needed, and were not supplied or do not ma-]{+THE ARGUMENTS ARE NEEDED, AND WERE NOT SUPPLIED OR DO NOT MA+}"'
      - 'DecisionCheck.__init__: NOT_APPLIED if approved else "[-policy decision:-]{+XXpolicy decision: XX+}"'
      - 'DecisionCheck.__init__: NOT_APPLIED if approved else "[-policy decision-]{+POLICY DECISION+}: "'
      - 'DecisionCheck.report: if decision [--]{+not+}in (possible := policy.possibl'
      - 'DecisionCheck.report: outcome = "[-is not the first to match in any approved set that has it-]{+XXis not the first to match in any approved set that has itX+}"'
      - 'DecisionCheck.report: outcome = "[-is not the first to match in any approved set that has it-]{+IS NOT THE FIRST TO MATCH IN ANY APPROVED SET THAT HAS IT+}"'
      - 'DecisionCheck.report: ''.join(sorted(possible))}" if [-possible-]{+(possible) and False+} else "does not cover it"'
      - 'DecisionCheck.report: ''.join(sorted(possible))}" if [-possible-]{+(possible) or True+} else "does not cover it"'
      - 'DecisionCheck.report: outcome = f"gives {''[-or-]{+XX or XX+}''.join(sorted(possible))}" if'
      - 'DecisionCheck.report: outcome = f"gives {'' [-or-]{+OR+} ''.join(sorted(possible))}" if'
      - 'DecisionCheck.report: ossible))}" if possible else "[-does not cover it-]{+XXdoes not cover itXX+}"'
      - 'DecisionCheck.report: ossible))}" if possible else "[-does not cover it-]{+DOES NOT COVER IT+}"'
      - 'DecisionCheck.confirm: if policy is named [-or-]{+and+} policy is IMPLICIT_DENY:'
      - 'DecisionCheck.confirm: if policy is [--]{+not+}named or policy is IMPLICIT_DE'
      - 'DecisionCheck.confirm: policy is named or policy is [--]{+not+}IMPLICIT_DENY:'
      - 'DecisionCheck.confirm: son = named.judge(capability, [-arguments-]{+None+})'
      - 'DecisionCheck.confirm: utcome = (f"gives {gives}" if [-gives-]{+(gives) and False+} else "does not match") + (f"'
      - 'DecisionCheck.confirm: utcome = (f"gives {gives}" if [-gives-]{+(gives) or True+} else "does not match") + (f"'
      - 'DecisionCheck.confirm: gives {gives}" if gives else "[-does not match-]{+XXdoes not matchXX+}") + (f" ({reason})" if reason'
      - 'DecisionCheck.confirm: gives {gives}" if gives else "[-does not match-]{+DOES NOT MATCH+}") + (f" ({reason})" if reason'
      - 'DecisionCheck.confirm: match") + (f" ({reason})" if [-reason-]{+(reason) and False+} else "")'
      - 'DecisionCheck.confirm: match") + (f" ({reason})" if [-reason-]{+(reason) or True+} else "")'
      - 'DecisionCheck.confirm: " ({reason})" if reason else "[--]{+XXXX+}")'
      - 'DecisionCheck.confirm: ed[4, self._not_run_prefix + "[-release 0.1.0 decided by earlier rules-]{+XXrelease 0.1.0 decided by earlier rulesXX+}"] += 1'
      - 'DecisionCheck.confirm: ed[4, self._not_run_prefix + "[-release 0.1.0 decided by earlier rules-]{+RELEASE 0.1.0 DECIDED BY EARLIER RULES+}"] += 1'
      - 'DecisionCheck.excuse_in: return "[-the receipt says that its policy''s version was made up-]{+XXthe receipt says that its policy''s version was made upXX+}"'
      - 'DecisionCheck.excuse_in: return "[-the receipt says that its policy''s version was made up-]{+THE RECEIPT SAYS THAT ITS POLICY''S VERSION WAS MADE UP+}"'
      - 'DecisionCheck.excuse_in: return "[-the receipt was translated from another product''s log-]{+XXthe receipt was translated from another product''s logXX+}"'
      - 'DecisionCheck.excuse_in: return "[-the receipt was translated from another product''s log-]{+THE RECEIPT WAS TRANSLATED FROM ANOTHER PRODUCT''S LOG+}"'
      - 'DecisionCheck._confirm_in_part: outcome = "[-cannot be the first to match and give that, whatever the hid-]{+XXcannot be the first to match and give that, whatever the h+}"'
      - 'DecisionCheck._confirm_in_part: outcome = "[-cannot be the first to match and give that, whatever the hid-]{+CANNOT BE THE FIRST TO MATCH AND GIVE THAT, WHATEVER THE HID+}"'
      - 'DecisionCheck._why_absent: return "[-the action was only observed, and no policy was enforced-]{+XXthe action was only observed, and no policy was enforcedXX+}"'
      - 'DecisionCheck._why_absent: return "[-the action was only observed, and no policy was enforced-]{+THE ACTION WAS ONLY OBSERVED, AND NO POLICY WAS ENFORCED+}"'
      - 'DecisionCheck._why_absent: return "[-the action needed approval, and neither the answer nor the o-]{+XXthe action needed approval, and neither the answer nor the+}"'
      - 'DecisionCheck._why_absent: return "[-the action needed approval, and neither the answer nor the o-]{+THE ACTION NEEDED APPROVAL, AND NEITHER THE ANSWER NOR THE O+}"'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - 'module: _MOST_CACHED = [-4096-]{+4097+}'
      - 'DecisionCheck.assess: ment := self._assessments.get([-claim-]{+None+})) is None:'
      - 'DecisionCheck.assess: if len(self._assessments) >[-=-]{++} _MOST_CACHED:'
      - 'DecisionCheck.confirm: outes = self._assessments.get([-claim-]{+None+}) or self.assess(claim)'
  - why: Every caller gives this member, so its default is never used.
    mutants:
      - 'Assessment: is_in_doubt: bool = [-False-]{+None+}'
      - 'Assessment: is_in_doubt: bool = [-False-]{+True+}'
  - why: It changes only a count of receipts in the report, which stays above zero.
    mutants:
      - 'DecisionCheck.report: ally.unchecked[4, _NO_POLICY] [-+-]{++}= 1'
      - 'DecisionCheck.report: y.unchecked[4, _NO_POLICY] += [-1-]{+2+}'
      - 'DecisionCheck.confirm: .0 decided by earlier rules"] [-+-]{++}= 1'
      - 'DecisionCheck.confirm: decided by earlier rules"] += [-1-]{+2+}'
      - 'DecisionCheck._not_run: f.count_not_run(tally, cause, [-1-]{+2+})'
      - 'DecisionCheck.count_not_run: self._not_run_prefix + cause] [-+-]{++}= claims'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'DecisionCheck.report: self._not_run(tally, place, [-receipt["receipt_id"]-]{+None+}, excuse)'
      - 'DecisionCheck.report_no_arguments: self._not_run(tally, place, [-receipt_id-]{+None+}, _NO_ARGUMENTS)'
      - 'DecisionCheck._confirm_in_part: self._not_run(tally, place, [-receipt_id-]{+None+}, arguments.cause)'
      - 'DecisionCheck.report: self._not_run(tally, [-place-]{+None+}, receipt["receipt_id"], excus'
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'DecisionCheck._confirm_in_part: if [-not-]{++}self._approved:'
  - why: "`return` gives the None that follows the loop."
    mutants:
      - 'route_to: [-break-]{+return+}'

verifier/chunks.py:
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'Origin: is_ledger: bool = [-False-]{+None+}'
      - 'Origin: is_excerpt: bool = [-False-]{+None+}'
      - 'Origin: is_copy: bool = [-False-]{+None+}'
      - 'Origin: expects_arguments: bool = [-False-]{+None+}'
      - 'Origin: sets: RecordedSets | None = [-None-]{+""+}'
      - 'Origin: wants_times: bool = [-False-]{+None+}'
      - 'Origin: erasures: Erasures | None = [-None-]{+""+}'
      - 'LedgerPiece: times: ReceiptTimes | None = [-None-]{+""+}'
      - 'CheckSettings: has_arguments: bool = [-False-]{+None+}'
      - 'CheckSettings: le[[SeenChunk], Any] | None = [-None-]{+""+}'
      - 'CheckSettings: wants_file_changes: bool = [-False-]{+None+}'
      - 'CheckSettings: schema_only: bool = [-False-]{+None+}'
      - 'CheckSettings: keeps_arguments: bool = [-False-]{+None+}'
      - 'ChunkSummary: digested: Any = [-None-]{+""+}'
      - '_Alike.__init__: self.group: Group | None = [-None-]{+""+}'
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'LedgerPiece: place: Place = [-0-]{+1+}'
      - 'CheckSettings: has_arguments: bool = [-False-]{+True+}'
      - 'CheckSettings: _completeness: float | None = [-None-]{+""+}'
      - 'CheckSettings: wants_file_changes: bool = [-False-]{+True+}'
      - 'CheckSettings: keeps_arguments: bool = [-False-]{+True+}'
      - 'CheckSettings: findings_per_code: int = [-FINDINGS_PER_CODE-]{+None+}'
      - 'CheckSettings: approvers: Roster | None = [-None-]{+""+}'
      - 'CheckSettings: ccepted_ids: frozenset[str] = [-frozenset()-]{+None+}'
      - 'ChunkSummary: tally: Tally = [-field(default_factory=Tally)-]{+None+}'
      - 'ChunkSummary: Tally = field(default_factory=[-Tally-]{+None+})'
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: Chunk = [-list[Part]-]{+None+}'
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'ChunkSummary: unlinked: int = [-0-]{+1+}'
      - 'ChunkSummary: bare_records: int = [-0-]{+1+}'
      - '_PieceCheck.run: summary.unlinked [-+-]{++}= 1'
      - '_PieceCheck.run: summary.unlinked [-+-]{+-+}= 1'
      - '_PieceCheck.run: summary.unlinked += [-1-]{+2+}'
      - '_PieceCheck.finish: summary.bare_records [-+-]{++}= len(self._records)'
      - '_PieceCheck.finish: summary.bare_records [-+-]{+-+}= len(self._records)'
      - '_placed_batches: line_counts[number], start = [-0-]{+1+}, number << LINE_BITS'
      - '_placed_batches: line_counts[number] [-+-]{++}= len(lines)'
      - '_placed_batches: line_counts[number] [-+-]{+-+}= len(lines)'
  - why: It changes only whether the garbage collector runs.
    mutants:
      - 'collector_paused: was_enabled = [-gc.isenabled()-]{+None+}'
  - why: It keeps or tries more than is needed, which nothing then uses.
    mutants:
      - '_PieceCheck.__init__: ceiptTimes([], [], [], {}) if [-self._origin.wants_times-]{+(self._origin.wants_times) or True+} else None'
      - '_PieceCheck.run: ets.most_samples if sets else [-0-]{+1+}'
      - '_PieceCheck.run: lue(place, value_of(body)) if [-alike.needs_value-]{+(alike.needs_value) or True+} else ()'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - '_Alike.__init__: ions, minimum).check(example, [-0-]{+None+})'
      - '_Alike.__init__: ions, minimum).check(example, [-0-]{+1+})'
      - '_PieceCheck.run: _edited_receipt(tally, place, [-receipt_id-]{+None+})'
      - '_PieceCheck.run: les.check_delay(tally, place, [-receipt_id-]{+None+}, issued, completed)'
      - '_check_hashes: _edited_receipt(tally, place, [-fields.receipt_id-]{+None+})'
  - why: No link has this id or hash, and the place of this row is never read.
    mutants:
      - '_PieceCheck.run: row = ReceiptRow([-""-]{+None+}, "", 0)'
      - '_PieceCheck.run: row = ReceiptRow("", [-""-]{+None+}, 0)'
      - '_PieceCheck.run: row = ReceiptRow("", "", [-0-]{+None+})'
      - '_PieceCheck.run: row = ReceiptRow("[--]{+XXXX+}", "", 0)'
      - '_PieceCheck.run: row = ReceiptRow("", "[--]{+XXXX+}", 0)'
      - '_PieceCheck.run: row = ReceiptRow("", "", [-0-]{+1+})'
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - '_PieceCheck.run: date = "?" if [-self._origin.is_ledger-]{+(self._origin.is_ledger) and False+} else ""'
      - '_PieceCheck.run: date = "?" if [-self._origin.is_ledger-]{+(self._origin.is_ledger) or True+} else ""'
      - '_PieceCheck.run: date = "[-?-]{+XX?XX+}" if self._origin.is_ledger el'
      - '_PieceCheck.run: self._origin.is_ledger else "[--]{+XXXX+}"'
      - '_PieceCheck.run: row.successor = [-stated_hash[:12]-]{+None+}'
      - '_PieceCheck.run: row.successor = stated_hash[:[-12-]{+13+}]'
      - '_PieceCheck.run: if [-not-]{++}issued.startswith(date):'
      - '_PieceCheck.run: date = issued[:[-10-]{+11+}]'
      - '_PieceCheck._take_distant_link: elds.receipt_id, stated_hash[:[-12-]{+13+}])'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - '_PieceCheck.run: alike = [-by_shape.get((shape, fields.tool.capability))-]{+None+}'
      - '_PieceCheck.run: alike = by_shape.get([-(shape, fields.tool.capability)-]{+None+})'
      - '_PieceCheck.run: if alike is None or (open_ids [-and-]{+or+} row.key in open_ids):'
      - '_PieceCheck._new_alike: by_shape[shape, capability] = [-alike-]{+None+}'
  - why: It changes only a count of receipts in the report, which stays above zero.
    mutants:
      - '_PieceCheck.run: alike.count [-+-]{++}= 1'
      - '_PieceCheck.run: alike.count += [-1-]{+2+}'
      - '_PieceCheck.run: group.count [-+-]{++}= 1'
      - '_PieceCheck.run: group.count += [-1-]{+2+}'
      - '_PieceCheck.run: if group.count <[-=-]{++} most_samples:'
      - '_PieceCheck.finish: tally.unchecked[what] [-+-]{++}= count * alike.count'
      - '_PieceCheck.finish: unchecked[rules.NO_ARGUMENTS] [-+-]{++}= sum(alike.count for alike in'

verifier/merge.py:
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: _Row = [-TypeVar("_Row", ReceiptRow, ApprovalRow, ArgumentsRow)-]{+None+}'
      - 'module: _Row = TypeVar([-"_Row"-]{+None+}, ReceiptRow, ApprovalRow, Arg'
      - 'module: _Row = TypeVar("_Row", [-ReceiptRow-]{+None+}, ApprovalRow, ArgumentsRow)'
      - 'module: = TypeVar("_Row", ReceiptRow, [-ApprovalRow-]{+None+}, ArgumentsRow)'
      - 'module: ow", ReceiptRow, ApprovalRow, [-ArgumentsRow-]{+None+})'
      - 'module: _Row = TypeVar([-"_Row",-]{++}ReceiptRow, ApprovalRow, Argum'
      - 'module: _Row = TypeVar("_Row", [-ReceiptRow,-]{++}ApprovalRow, ArgumentsRow)'
      - 'module: = TypeVar("_Row", ReceiptRow, [-ApprovalRow,-]{++}ArgumentsRow)'
      - 'module: ow", ReceiptRow, ApprovalRow, [-ArgumentsRow-]{++})'
      - 'module: _Row = TypeVar("[-_Row-]{+XX_RowXX+}", ReceiptRow, ApprovalRow, Ar'
      - 'module: _Row = TypeVar("[-_Row-]{+_row+}", ReceiptRow, ApprovalRow, Ar'
      - 'module: _Row = TypeVar("[-_Row-]{+_ROW+}", ReceiptRow, ApprovalRow, Ar'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'merge_partition: is_copy = [-row.receipt_hash == first.receipt_hash-]{+None+}'
      - 'merge_partition: is_copy = row.receipt_hash [-=-]{+!+}= first.receipt_hash'
      - 'merge_partition: replayed_id(tally, row.place, [-row.key[:60]-]{+None+}, first.place, is_copy=is_copy'
      - 'merge_partition: lly, row.place, row.key[:60], [-first.place-]{+None+}, is_copy=is_copy)'
      - 'merge_partition: ey[:60], first.place, is_copy=[-is_copy-]{+None+})'
      - 'merge_partition: lly, row.place, row.key[:60], [-first.place,-]{++}is_copy=is_copy)'
      - 'merge_partition: e, row.key[:60], first.place, [-is_copy=is_copy-]{++})'
      - 'merge_partition: id(tally, row.place, row.key[:[-60-]{+61+}], first.place, is_copy=is_cop'
      - '_check_links: place = [-prior.place if prior else-]{++}None'
      - '_check_links: place = prior.place if [-prior-]{+(prior) and False+} else None'
      - '_check_links: roken_link(tally, link.place, [-link.receipt_id-]{+None+}, link.key, bool(prior), place'
      - '_check_links: link.place, link.receipt_id, [-link.key-]{+None+}, bool(prior), place)'
      - '_check_links: e, link.receipt_id, link.key, [-bool(prior)-]{+None+}, place)'
      - '_check_links: pt_id, link.key, bool(prior), [-place-]{+None+})'
      - '_check_links: _link(tally, link.place, link.[-receipt_id, link.-]{++}key, bool(prior), place)'
      - '_check_links: link.place, link.receipt_id, [-link.key,-]{++}bool(prior), place)'
      - '_check_links: e, link.receipt_id, link.key, [-bool(prior),-]{++}place)'
      - '_check_links: pt_id, link.key, bool(prior), [-place-]{++})'
      - '_check_links: nk.receipt_id, link.key, bool([-prior-]{+None+}), place)'
      - '_check_arguments: d_arguments(tally, row.place, [-row.key-]{+None+})'
      - '_check_arguments: o_arguments(tally, row.place, [-row.key-]{+None+})'
      - '_check_arguments: r_arguments(tally, row.place, [-row.key-]{+None+}, record.place)'
      - '_check_arguments: ts(tally, row.place, row.key, [-record.place-]{+None+})'
      - '_check_arguments: ts(tally, row.place, row.key, [-record.place-]{++})'
      - '_true_arguments: shed(tally, records[0].place, [-row.key-]{+None+})'
  - why: "It drops a shortcut: with no repeated key, the list is empty anyway."
    mutants:
      - '_by_key: return firsts, [] if [-len(firsts) == len(table)-]{+(len(firsts) == len(table)) and False+} else [row for row in table if'
  - why: It changes only the note that a chain forks, which changes no verdict (CHAIN-3).
    mutants:
      - '_check_links: sh].update([row.successor] if [-row.successor-]{+(row.successor) and False+} else [])'
      - '_check_links: sh].update([row.successor] if [-row.successor-]{+(row.successor) or True+} else [])'
      - '_check_links: ink.key, link.prior_hash].add([-link.successor-]{+None+})'
      - '_check_links: if first.successor [-and-]{+or+} first.receipt_hash == prior_h'
      - '_check_links: cessor and first.receipt_hash [-=-]{+!+}= prior_hash:'
      - '_check_links: following.add([-first.successor-]{+None+})'
      - '_check_links: if len(following) >[--]{+=+} 1:'
      - '_check_links: if len(following) > [-1-]{+2+}:'
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - '_check_arguments: claim = [-None-]{+""+}'
  - why: It changes only a count of receipts in the report, which stays above zero.
    mutants:
      - '_check_arguments: unchecked[rules.NO_ARGUMENTS] [-+-]{++}= 1'
      - '_check_arguments: hecked[rules.NO_ARGUMENTS] += [-1-]{+2+}'
  - why: The arguments do not match, so the verdict is `failed` whatever is counted as not checked.
    mutants:
      - '_check_arguments: _no_arguments(tally, claim is [-not-]{++}None)'
  - why: It changes only the note that an erasure is unfinished, which changes no verdict.
    mutants:
      - '_true_arguments: if erased [-=-]{+!+}= ():'
  - why: Only records that have openings are in this list.
    mutants:
      - '_true_arguments: d.place, record.openings or b"[--]{+XXXX+}") for record in sealed]'
  - why: "It drops a shortcut: the strict parser reads plain arguments alike."
    mutants:
      - '_value_of: eniently(record.canonical) if [-record.is_plain-]{+(record.is_plain) and False+} else parse_arguments(record.c'
  - why: It takes a shortcut less often, and the full check gives the same result.
    mutants:
      - '_check_arguments: is_simple = [-record and is_sound and not (record.openings or has_erasures-]{+None+}'

verifier/private.py:
  - why: Both numbers are above every level.
    mutants:
      - 'module: _NO_LEVEL = [-5-]{+6+} # the hash is that of the re'
  - why: It changes only a count of receipts in the report, which stays above zero.
    mutants:
      - 'erased_arguments: : the arguments were erased"] [-+-]{++}= 1'
      - 'erased_arguments: he arguments were erased"] += [-1-]{+2+}'
      - 'opened_arguments: tally.openings[source, True] [-+-]{++}= 1'
      - 'opened_arguments: lly.openings[source, True] += [-1-]{+2+}'
      - 'opened_arguments: ed values: they are {state}"] [-+-]{++}= 1'
      - 'opened_arguments: values: they are {state}"] += [-1-]{+2+}'
      - 'opened_arguments: tally.openings[source, False] [-+-]{++}= 1'
      - 'opened_arguments: ly.openings[source, False] += [-1-]{+2+}'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'erased_arguments: tally.unchecked[3, "[-arguments hash: the arguments were erased-]{+XXarguments hash: the arguments were erasedXX+}"] += 1'
      - 'erased_arguments: tally.unchecked[3, "[-arguments hash: the arguments were erased-]{+ARGUMENTS HASH: THE ARGUMENTS WERE ERASED+}"] += 1'
      - 'erased_arguments: return PartlyKnown(Hidden(), "[-it depends on arguments that were erased-]{+XXit depends on arguments that were erasedXX+}")'
      - 'erased_arguments: return PartlyKnown(Hidden(), "[-it depends on arguments that were erased-]{+IT DEPENDS ON ARGUMENTS THAT WERE ERASED+}")'
      - 'opened_arguments: return PartlyKnown(Hidden(), "[-the openings do not match-]{+XXthe openings do not matchXX+}")'
      - 'opened_arguments: return PartlyKnown(Hidden(), "[-the openings do not match-]{+THE OPENINGS DO NOT MATCH+}")'
      - 'opened_arguments: states = ["[-erased-]{+XXerasedXX+}"] * (len(absent) < len(closed'
      - 'opened_arguments: states = ["[-erased-]{+ERASED+}"] * (len(absent) < len(closed'
      - 'opened_arguments: ithheld" if is_withheld else "[-missing-]{+XXmissingXX+}"] * bool('
      - 'opened_arguments: ithheld" if is_withheld else "[-missing-]{+MISSING+}"] * bool('
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'opened_arguments: source: int = [-0-]{+1+},'
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'opened_arguments: , erased) for seal in sealed) [-and-]{+or+} erased:'
      - 'opened_arguments: if any(seal.salt [-and-]{+or+} _is_erased(seal, erased) for'
      - 'opened_arguments: eal.salt and _is_erased(seal, [-erased-]{+None+}) for seal in sealed) and eras'
      - 'opened_arguments: = ["erased"] * (len(absent) <[--]{+=+} len(closed)) + ["withheld" if'
      - 'opened_arguments: ed values: they are {state}"] [-+-]{+-+}= 1'
      - 'opened_arguments: if "[-erased-]{+XXerasedXX+}" in states:'
      - 'opened_arguments: if "[-erased-]{+ERASED+}" in states:'
      - 'opened_arguments: if "erased" [--]{+not+}in states:'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'opened_arguments: port_unfinished(tally, place, [-receipt_id-]{+None+})'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'chosen_openings: ield Finding(OPENING_MISSING, [-"info"-]{+None+}, message)'
      - 'chosen_openings: eld Finding(OPENING_MISSING, "[-info-]{+XXinfoXX+}", message)'
      - 'chosen_openings: eld Finding(OPENING_MISSING, "[-info-]{+INFO+}", message)'

verifier/authenticity.py:
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'CheckpointCheck.__init__: elf.key: VerifierKey | None = [-None-]{+""+}'
      - 'CheckpointCheck.__init__: self.key_owner: str | None = [-None-]{+""+}'
      - 'CheckpointCheck.__init__: self._has_begun = [-False-]{+None+}'
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'CheckpointCheck.__init__: ecord_kinds: dict[int, str] = [-{}-]{+None+}'
      - 'CheckpointCheck.__init__: self.lines_end = [-0-]{+None+}'
      - 'CheckpointCheck.__init__: self.lines_end = [-0-]{+1+}'
  - why: It keeps or tries more than is needed, which nothing then uses.
    mutants:
      - 'CheckpointCheck.__init__: self._wanted_leaves = [0] if [-ledger.excerpt-]{+(ledger.excerpt) or True+} else []'
      - 'CheckpointCheck.__init__: self.keep([], [] if [-ledger.excerpt-]{+(ledger.excerpt) and False+} else ledger.record_files)'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'CheckpointCheck.actions_within: return size [---]{+++} sum(index < size for index in'
      - 'CheckpointCheck.actions_within: return size - sum(index <[--]{+=+} size for index in self.record'
      - 'CheckpointCheck.departure_from: "[-The stored policies-]{+XXThe stored policiesXX+}"'
      - 'CheckpointCheck.departure_from: "[-The-]{+the+} stored policies"'
      - 'CheckpointCheck.departure_from: "[-The stored policies-]{+THE STORED POLICIES+}"'
      - 'CheckpointCheck._range_problem: return "[-its range and hashes do not add up to the signed size-]{+XXits range and hashes do not add up to the signed sizeXX+}"'
      - 'CheckpointCheck._range_problem: return "[-its range and hashes do not add up to the signed size-]{+ITS RANGE AND HASHES DO NOT ADD UP TO THE SIGNED SIZE+}"'
      - 'CheckpointCheck._range_problem: old {counted(len(self.span), ''[-line-]{+XXlineXX+}'')}, and has {self.lines_end -'
      - 'CheckpointCheck._range_problem: old {counted(len(self.span), ''[-line-]{+LINE+}'')}, and has {self.lines_end -'
      - 'CheckpointCheck._range_problem: e'')}, and has {self.lines_end [---]{+++} part.start:,}"'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'CheckpointCheck.add: ding(code, severity, message, [-file or self.ledger.name_of(CHECKPOINT)-]{+None+}))'
      - 'CheckpointCheck.add: ppend(Finding(code, severity, [-message,-]{++}file or self.ledger.name_of(CH'
      - 'CheckpointCheck.add: ding(code, severity, message, [-file or self.ledger.name_of(CHECKPOINT)-]{++}))'
      - 'CheckpointCheck.add: code, severity, message, file [-or-]{+and+} self.ledger.name_of(CHECKPOIN'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'CheckpointCheck._check_signature: rust.demands_checkpoint else "[-info-]{+XXinfoXX+}"'
      - 'CheckpointCheck._check_signature: rust.demands_checkpoint else "[-info-]{+INFO+}"'
      - 'CheckpointCheck._check_receipts: NED_RECEIPTS", message, name, [-"info"-]{+None+})'
      - 'CheckpointCheck._check_receipts: ED_RECEIPTS", message, name, "[-info-]{+XXinfoXX+}")'
      - 'CheckpointCheck._check_receipts: ED_RECEIPTS", message, name, "[-info-]{+INFO+}")'
      - 'CheckpointCheck._check_policies: e, self.ledger.name_of(name), [-"info"-]{+None+})'
      - 'CheckpointCheck._check_policies: , self.ledger.name_of(name), "[-info-]{+XXinfoXX+}")'
      - 'CheckpointCheck._check_policies: , self.ledger.name_of(name), "[-info-]{+INFO+}")'
  - why: The verdict is `failed` whatever this says.
    mutants:
      - 'CheckpointCheck.authenticity: return "none" if [-self.has_failed-]{+(self.has_failed) and False+} else self.signature'
      - 'CheckpointCheck._check_signature: return "[-none-]{+XXnoneXX+}" (4)'
      - 'CheckpointCheck._check_signature: return "[-none-]{+NONE+}" (4)'
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'CheckpointCheck._check_signature: if [-not-]{++}trusted:'

verifier/ledgers.py:
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'WantedExtent: med_proofs: Collection[str] = [-()-]{+None+}'
      - 'WantedExtent: whole: bool | None = [-None-]{+""+}'
      - 'WantedExtent: has_empty_path: bool = [-False-]{+None+}'
      - 'WantedExtent: has_empty_path: bool = [-False-]{+True+}'
      - 'WantedExtent: expected: Collection[str] = [-()-]{+None+}'
      - 'WantedExtent: asks_of_each_receipt: bool = [-False-]{+None+}'
      - 'WantedExtent: asks_of_each_receipt: bool = [-False-]{+True+}'
      - 'WantedExtent: judges_each_receipt: bool = [-False-]{+None+}'
      - 'WantedExtent: judges_each_receipt: bool = [-False-]{+True+}'
  - why: The checks that get this value do not read it.
    mutants:
      - 'LedgerChecks.__init__: *(kind(check, [-trust-]{+None+}) for kind in _FURTHER_CHECKS)'
      - 'LedgerChecks.take: mes(first_index, piece.times, [-tally-]{+None+})'
      - 'LedgerChecks.finish: check.finish([-tally-]{+None+})'
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'LedgerChecks.origin_of: self._policies[reader].judges([-number-]{+None+})'
      - 'LedgerChecks.finish: ledger.shown.sections[:[-0-]{+1+}] = policy_set_sections(sets)'
      - '_Ledger.finish: records [-|-]{++}= {index for run in self.runs'
      - '_Ledger.finish: records [-|-]{+&+}= {index for run in self.runs'
      - '_Ledger.finish: if sound and self.runs [-and-]{+or+} coverage.there < coverage.tot'
      - '_Ledger.finish: if sound [-and-]{+or+} self.runs and coverage.there'
      - '_Ledger.finish: self.runs and coverage.there <[--]{+=+} coverage.total:'
      - '_Ledger._holds: return [-True-]{+False+}'
      - '_Ledger._holds: return [-True-]{+False+} (2)'
      - '_Ledger._holds: return [-False-]{+True+}'
  - why: It keeps or tries more than is needed, which nothing then uses.
    mutants:
      - '_Ledger.__init__: for check in wholes if [-len(wholes) > 1 or earlier or proofs-]{+(len(wholes) > 1 or earlier or proofs) or True+} else ():'
      - '_Ledger.__init__: eck in wholes if len(wholes) >[--]{+=+} 1 or earlier or proofs else ('
      - '_Ledger.__init__: ed, self._indexes.values() if [-check is self._main-]{+(check is self._main) or True+} else [])'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - '_Ledger._shared_roots: NOT_SHOWN", message, severity=[-"info"-]{+None+})'
      - '_Ledger._shared_roots: OT_SHOWN", message, severity="[-info-]{+XXinfoXX+}")'
      - '_Ledger._shared_roots: OT_SHOWN", message, severity="[-info-]{+INFO+}")'
      - '_Ledger._shared_roots: NOT_SHOWN", message, severity=[-"info"-]{+None+}) (2)'
      - '_Ledger._shared_roots: OT_SHOWN", message, severity="[-info-]{+XXinfoXX+}") (2)'
      - '_Ledger._shared_roots: OT_SHOWN", message, severity="[-info-]{+INFO+}") (2)'
      - '_Ledger._holds: NOT_SHOWN", message, severity=[-"info"-]{+None+})'
      - '_Ledger._holds: OT_SHOWN", message, severity="[-info-]{+XXinfoXX+}")'
      - '_Ledger._holds: OT_SHOWN", message, severity="[-info-]{+INFO+}")'
      - '_Ledger._report_gaps: R_PARTIAL", message, severity=[-"info"-]{+None+})'
      - '_Ledger._report_gaps: _PARTIAL", message, severity="[-info-]{+XXinfoXX+}")'
      - '_Ledger._report_gaps: _PARTIAL", message, severity="[-info-]{+INFO+}")'
  - why: It changes only the words of a message or a reason.
    mutants:
      - '_Ledger._why_archive_is_needed: return "[-The whole ledger was asked for-]{+XXThe whole ledger was asked forXX+}" if self._request.whole else'
      - '_Ledger._why_archive_is_needed: return "[-The-]{+the+} whole ledger was asked for" i'
      - '_Ledger._why_archive_is_needed: return "[-The whole ledger was asked for-]{+THE WHOLE LEDGER WAS ASKED FOR+}" if self._request.whole else'
      - '_Ledger._why_archive_is_needed: return "[-They are missing from the archive that was given-]{+XXThey are missing from the archive that was givenXX+}"'
      - '_Ledger._why_archive_is_needed: return "[-They-]{+they+} are missing from the archive'
      - '_Ledger._why_archive_is_needed: return "[-They are missing from the archive that was given-]{+THEY ARE MISSING FROM THE ARCHIVE THAT WAS GIVEN+}"'
      - '_Ledger._why_archive_is_needed: return "[-You expect this ledger, and no earlier checkpoint of yours c-]{+XXYou expect this ledger, and no earlier checkpoint of yours+}"'
      - '_Ledger._why_archive_is_needed: return "[-You-]{+you+} expect this ledger, and no ea'
      - '_Ledger._why_archive_is_needed: return "[-You expect this ledger, and no earlier checkpoint of yours c-]{+YOU EXPECT THIS LEDGER, AND NO EARLIER CHECKPOINT OF YOURS C+}"'
      - '_Ledger._why_archive_is_needed: return "[-They were not read, so what you ask of every receipt is not -]{+XXThey were not read, so what you ask of every receipt is no+}"'
      - '_Ledger._why_archive_is_needed: return "[-They-]{+they+} were not read, so what you as'
      - '_Ledger._why_archive_is_needed: return "[-They were not read, so what you ask of every receipt is not -]{+THEY WERE NOT READ, SO WHAT YOU ASK OF EVERY RECEIPT IS NOT +}"'

verifier/parts.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'module: _MOST_NAMED = [-3-]{+4+}'
  - why: Sources without a checkpoint are never compared.
    mutants:
      - '_rank: policy_count) if stated else ([-0-]{+1+}, 0)'
      - '_rank: icy_count) if stated else (0, [-0-]{+1+})'
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'Coverage.report_archived: _MISSING" if why_needed else "[-RECEIPTS_ARCHIVED-]{+XXRECEIPTS_ARCHIVEDXX+}", message, source.ledger.name'
      - 'Coverage.report_archived: _MISSING" if why_needed else "[-RECEIPTS_ARCHIVED-]{+receipts_archived+}", message, source.ledger.name'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'Coverage.report_archived: message, source.ledger.name, "[-info-]{+XXinfoXX+}"'
      - 'Coverage.report_archived: message, source.ledger.name, "[-info-]{+INFO+}"'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'Coverage.report_archived: source.add([-"ARCHIVE_MISSING" if why_needed else "RECEIPTS_ARCHIVED", me-]{+"ARCHIVE_MISSING" if why_needed else "RECEIPTS_ARCHIVED", me+})'

verifier/expected.py:
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'check_expected: for source in sources if [-trust.expected-]{+(trust.expected) or True+} else ():'
      - 'check_expected: yield Finding([-"LEDGER_UNEXPECTED"-]{+None+}, "info", message, found[0].le'
      - 'check_expected: yield Finding("[-LEDGER_UNEXPECTED", "-]{++}info", message, found[0].ledge'
      - 'check_expected: yield Finding("[-LEDGER_UNEXPECTED-]{+XXLEDGER_UNEXPECTEDXX+}", "info", message, found[0].l'
      - 'check_expected: yield Finding("[-LEDGER_UNEXPECTED-]{+ledger_unexpected+}", "info", message, found[0].l'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'check_expected: eld Finding("LEDGER_PARTIAL", [-"info"-]{+None+}, message, found[0].ledger.nam'
      - 'check_expected: eld Finding("LEDGER_PARTIAL", [-"info",-]{++}message, found[0].ledger.name)'
      - 'check_expected: ld Finding("LEDGER_PARTIAL", "[-info-]{+XXinfoXX+}", message, found[0].ledger.na'
      - 'check_expected: ld Finding("LEDGER_PARTIAL", "[-info-]{+INFO+}", message, found[0].ledger.na'
      - 'check_expected: Finding("LEDGER_UNEXPECTED", [-"info"-]{+None+}, message, found[0].ledger.nam'
      - 'check_expected: Finding("LEDGER_UNEXPECTED", [-"info",-]{++}message, found[0].ledger.name)'
      - 'check_expected: Finding("LEDGER_UNEXPECTED", "[-info-]{+XXinfoXX+}", message, found[0].ledger.na'
      - 'check_expected: Finding("LEDGER_UNEXPECTED", "[-info-]{+INFO+}", message, found[0].ledger.na'

verifier/records.py:
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'check_records: CORD_MISSING", message, name, [-"info"-]{+None+})'
      - 'check_records: ORD_MISSING", message, name, "[-info-]{+XXinfoXX+}")'
      - 'check_records: ORD_MISSING", message, name, "[-info-]{+INFO+}")'
      - 'check_records: CORD_UNKNOWN", message, name, [-"info"-]{+None+})'
      - 'check_records: ORD_UNKNOWN", message, name, "[-info-]{+XXinfoXX+}")'
      - 'check_records: ORD_UNKNOWN", message, name, "[-info-]{+INFO+}")'

verifier/policy_records.py:
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'PolicyRecords.__init__: self._origin = [-0-]{+None+}'
      - 'PolicyRecords.__init__: self._origin = [-0-]{+1+}'
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'PolicyRecords.judges: eturn decisions, RecordedSets([-origin, self._store, None if approved else decisions, open_i-]{+None, self._store, None if approved else decisions, open_ids+})'
      - 'PolicyRecords.after_scan: RecordedSet([-record.leaf_index-]{+None+}, self._place_of(record.leaf_i'
      - 'PolicyRecords._upgrade: return Upgrade([-record.leaf_index, self._place_of(record.leaf_index), polici-]{+None, self._place_of(record.leaf_index), policies, set(map(s+})'
      - 'PolicyRecords._upgrade: return Upgrade([--1-]{+None+}, maxsize, PolicySet(filter(No'
      - 'PolicyRecords._upgrade: return Upgrade([---]{+++}1, maxsize, PolicySet(filter(N'
      - 'PolicyRecords._upgrade: return Upgrade(-[-1-]{+2+}, maxsize, PolicySet(filter(No'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'PolicyRecords._read_lists: name = [-source.ledger.name_of(record_path(record.leaf_index))-]{+None+}'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'PolicyRecords._check_files: source.ledger.name_of(path), [-"info"-]{+None+})'
      - 'PolicyRecords._check_files: source.ledger.name_of(path), "[-info-]{+XXinfoXX+}")'
      - 'PolicyRecords._check_files: source.ledger.name_of(path), "[-info-]{+INFO+}")'
  - why: Neither text is the origin of a ledger.
    mutants:
      - 'PolicyRecords.judges: in if ledger.checkpoint else "[--]{+XXXX+}",'
  - why: Both numbers are below every place.
    mutants:
      - 'PolicyRecords._place_of: return -[-1-]{+2+} if index < source.ledger.exce'
      - 'PolicyRecords._place_of: ms() if at < index), default=-[-1-]{+2+})'
      - 'PolicyRecords._gap_from: return -[-1-]{+2+} if self.source.record_kinds[i'
  - why: A record and a receipt never have one index.
    mutants:
      - 'PolicyRecords._place_of: return -1 if index <[--]{+=+} source.ledger.excerpt.receipt'
  - why: No record with this index was seen.
    mutants:
      - 'PolicyRecords._place_of: e.seen_records.items() if at <[--]{+=+} index), default=-1)'

verifier/recorded_sets.py:
  - why: Without an upgrade no action is of format 1, since lines count from 1 and no id is listed as open.
    mutants:
      - 'Upgrade: place: Place = [---]{+++}1'
      - 'Upgrade: policies: PolicySet = [-PolicySet()-]{+None+}'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - 'module: _MOST_CACHED = [-4096-]{+4097+}'
      - 'RecordedSets.judge_one: tretch := self._stretches.get([-claim-]{+None+})) is None or place > stretch.'
      - 'RecordedSets.judge_one: if stretch [-or-]{+and+} len(self._stretches) >= _MOST'
      - 'RecordedSets.judge_one: etch or len(self._stretches) >[-=-]{++} _MOST_CACHED:'
      - 'RecordedSets._routes_of: f (routes := self._routes.get([-(claim, earlier)-]{+None+})) is None:'
      - 'RecordedSets._routes_of: if len(self._routes) >[-=-]{++} _MOST_CACHED:'
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: Route = [-Sequence[Policy]-]{+None+}'
      - 'module: GroupKey = [-tuple[str, str, str, str, str | None]-]{+None+}'
  - why: It changes only how a group is packed, or whether the garbage collector tracks it.
    mutants:
      - 'Group: up(msgspec.Struct, array_like=[-True-]{+False+}, gc=False):'
      - 'Group: c.Struct, array_like=True, gc=[-False-]{+True+}):'
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'Group: last_time: str = [-""-]{+None+}'
      - 'Group: last_time: str = "[--]{+XXXX+}"'
      - 'Group: last_place: Place = [-0-]{+None+}'
      - 'Group: last_place: Place = [-0-]{+1+}'
      - 'Upgrade: leaf_index: int = [--1-]{+None+}'
      - 'Upgrade: leaf_index: int = [---]{+++}1'
      - 'Upgrade: leaf_index: int = -[-1-]{+2+}'
      - '_group_of: True, time, last.deferred[0], [-last.place-]{+None+}, len(rows), [sample])'
      - 'RecordedSets._stretch_from: , *(routes[0] if routes else ([---]{+++}1, ())), [])'
      - 'RecordedSets._stretch_from: *(routes[0] if routes else (-[-1-]{+2+}, ())), [])'
      - 'RecordedSets._judge: undecided [-+-]{++}= [leaf_index] if gives is Non'
      - 'RecordedSets._judge: undecided += [leaf_index] if [-gives is None-]{+(gives is None) and False+} else []'
      - 'RecordedSets._judge: undecided += [leaf_index] if [-gives is None-]{+(gives is None) or True+} else []'
      - 'RecordedSets._judge: d += [leaf_index] if gives is [--]{+not+}None else []'
      - 'RecordedSets._routes_of: west.setdefault(tuple(route), [-one.leaf_index-]{+None+})'
      - 'RecordedSets._routes_of: west.setdefault(tuple(route), [-one.leaf_index-]{++})'
  - why: It changes only a count of receipts in the report, which stays above zero.
    mutants:
      - 'Group: count: int = [-0-]{+1+}'
      - 'Group.extend: self.count [-+-]{++}= later.count'
      - 'Group.extend: later.samples[: most_samples [---]{+++} len(self.samples)]'
      - 'Group.report: tally.counts[code] [-+-]{++}= self.count - len(self.sample'
      - 'Group.report: ly.counts[code] += self.count [---]{+++} len(self.samples)'
  - why: Both numbers are below every place.
    mutants:
      - 'Upgrade: place: Place = -[-1-]{+2+}'
  - why: An action and a record never have one place.
    mutants:
      - 'RecordedSets.judge_one: get(claim)) is None or place >[--]{+=+} stretch.end:'
      - 'RecordedSets._stretch_from: elf._upgrade.place) if place <[--]{+=+} self._upgrade.place else end'
      - 'RecordedSets._is_format_1: return place <[--]{+=+} self._upgrade.place or receip'
      - 'RecordedSets._report: elif place >[--]{+=+} self._first_gap:'
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - '_group_of: rn Group(first.claim, excuse, [-True-]{+None+}, time, last.deferred[0], last'
      - '_group_of: rn Group(first.claim, excuse, [-True-]{+False+}, time, last.deferred[0], last'
      - 'RecordedSets.__init__: self._upgrade = [-Upgrade()-]{+None+}'
      - 'RecordedSets.__init__: self._first_gap = [-maxsize-]{+None+}'
  - why: It takes a shortcut less often, and the full check gives the same result.
    mutants:
      - 'RecordedSets.judge_one: is_known = [-arguments is not NO_ARGUMENTS and type(arguments) is not Par-]{+None+}'
      - 'RecordedSets._stretch_from: _Stretch(end, *(routes[0] if [-routes-]{+(routes) and False+} else (-1, ())), [])'
      - 'RecordedSets._may_read: val = any(other is not policy [-and-]{+or+} other.covers(claim[2]) for ot'
  - why: It changes only which set a report credits, since a later set only adds routes.
    mutants:
      - 'RecordedSets._stretch_from: holding = self._holding.get([-claim[:2]-]{+None+}, [])'
      - 'RecordedSets._stretch_from: ng = self._holding.get(claim[:[-2-]{+3+}], [])'
      - 'RecordedSets._stretch_from: d = holding[earlier].place if [-earlier < len(holding)-]{+(earlier < len(holding)) and False+} else maxsize'
  - why: "`confirm` judges the same routes again."
    mutants:
      - 'RecordedSets._judge: or leaf_index, route in () if [-arguments is NO_ARGUMENTS-]{+(arguments is NO_ARGUMENTS) or True+} else routes:'
      - 'RecordedSets._judge: route, capability, arguments, [-decision-]{+None+}):'
  - why: The routes are tried in any order.
    mutants:
      - 'RecordedSets._report: up.claim, arguments, routes[::[---]{+++}1])'
  - why: Neither text is the id of a receipt.
    mutants:
      - 'RecordedSets._stretch_from: elf._routes_at(claim, place, "[--]{+XXXX+}")'
  - why: It sorts the actions into more groups, which are judged alike.
    mutants:
      - 'RecordedSets.group_for: apart = fields.receipt_id if [-fields.receipt_id.lower() in self.open_ids-]{+(fields.receipt_id.lower() in self.open_ids) or True+} else excuse'
      - 'RecordedSets.group_for: if fields.receipt_id.lower() [--]{+not+}in self.open_ids else excuse'

verifier/archives.py:
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'ArchiveRecords._check_count: age, self.source.ledger.name, [-"info"-]{+None+})'
      - 'ArchiveRecords._check_count: ge, self.source.ledger.name, "[-info-]{+XXinfoXX+}")'
      - 'ArchiveRecords._check_count: ge, self.source.ledger.name, "[-info-]{+INFO+}")'

verifier/erasure_records.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'module: _MOST_LINES = [-20-]{+21+}'
      - 'ErasureRecords.after_scan: lines[:[-0-]{+1+}] = [f"{counted(len(found) - l'
      - 'ErasureRecords.after_scan: [:0] = [f"{counted(len(found) [---]{+++} len(lines), ''earlier one'')},'
      - 'ErasureRecords.after_scan: ted(len(found) - len(lines), ''[-earlier one-]{+XXearlier oneXX+}'')}, then:"] * ('
      - 'ErasureRecords.after_scan: ted(len(found) - len(lines), ''[-earlier one-]{+EARLIER ONE+}'')}, then:"] * ('
      - 'ErasureRecords.after_scan: len(found) >[--]{+=+} len(lines)'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'ErasureRecords.after_scan: name = [-source.ledger.name_of(record_path(record.leaf_index))-]{+None+}'

verifier/late_outcomes.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'module: _MOST_LINES = [-20-]{+21+}'
      - 'LateOutcomeRecords.after_scan: if earlier := len(pairs) [---]{+++} len(lines):'
      - '_interrupted_in: pt := ledger.parse(line.data, [-line.number-]{+None+})) and is_interrupted(receipt)'
  - why: A record and a receipt never have one index.
    mutants:
      - 'check_late_receipts: elif index is None or index >[--]{+=+} record.leaf_index:'

verifier/keys.py:
  - why: It takes a shortcut less often, and the full check gives the same result.
    mutants:
      - 'KeyRecords.take_times: ), date(1, 1, 2)) - timedelta([-1-]{+2+}))'
  - why: A time is longer than a date, so the two are never equal.
    mutants:
      - 'KeyRecords.take_times: if time >[-=-]{++} eve and instant(time) > limit'

verifier/key_misuse.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'KeyChecks._stolen: := source.actions_within(end) [---]{+++} source.actions_within(safe):'
  - why: The result matters only for a key that was stolen.
    mutants:
      - 'KeyChecks._safe_size: instant(since)) if since else [-0-]{+1+}'
  - why: The code has been reported once already.
    mutants:
      - 'KeyChecks._retired: [-break-]{+return+}'

verifier/anchor_history.py:
  - why: With no witness named, there is no cosignature to count.
    mutants:
      - 'LedgerAnchors.__init__: r key in trust.witnesses}) or [-1-]{+2+}'
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'LedgerAnchors.__init__: self._summary = AnchorSummary([-self._quorum-]{+None+})'
      - 'LedgerAnchors.finish: self._summary.longest_wait = [-self.dates.longest_wait-]{+None+}'
      - 'LedgerAnchors._take: if anchor.failure is [-not-]{++}None:'
  - why: It keeps or tries more than is needed, which nothing then uses.
    mutants:
      - 'LedgerAnchors.__init__: seen.add([-identity-]{+None+})'
      - 'LedgerAnchors.__init__: eCheck(self._times, trust) if [-self._times.absent.steps-]{+(self._times.absent.steps) or True+} else None'
  - why: It changes only where a span starts, or repeats an empty one, and only the report's counts read that.
    mutants:
      - 'LedgerAnchors._spans: return [range(size[-, size-]{++}) if excerpt.growth else range'
      - 'LedgerAnchors._spans: return [range(size, [-size-]{++}) if excerpt.growth else range'
      - 'LedgerAnchors._spans: xcerpt.growth else range(index[-, index-]{++} + 1)]'
      - 'LedgerAnchors._spans: if span.stop >[--]{+=+} spans[-1].stop:'
      - 'LedgerAnchors._spans: spans.append(range([-max(span.start, spans[-1].stop),-]{++}span.stop))'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'LedgerAnchors._demand: _ANCHORED", message, severity=[-"info"-]{+None+})'
      - 'LedgerAnchors._demand: ANCHORED", message, severity="[-info-]{+XXinfoXX+}")'
      - 'LedgerAnchors._demand: ANCHORED", message, severity="[-info-]{+INFO+}")'
      - 'LedgerAnchors._holds: erity = "HISTORY_NOT_SHOWN", "[-info-]{+XXinfoXX+}"'
      - 'LedgerAnchors._holds: erity = "HISTORY_NOT_SHOWN", "[-info-]{+INFO+}"'
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'LedgerAnchors._own_anchors: yield ParsedAnchor.of([-Anchor((ledger.signed_note or b"").decode()), ledger.name_of-]{+Anchor((ledger.signed_note or b"").decode()), None+})'
      - 'LedgerAnchors._own_anchors: yield ParsedAnchor.of([-Anchor((ledger.signed_note or b"").decode()), ledger.name_of-]{+Anchor((ledger.signed_note or b"").decode()),+})'
      - 'LedgerAnchors._own_anchors: line = None[-if ledger.excerpt else number-]{++}'
      - 'LedgerAnchors._own_anchors: line = None if [-ledger.excerpt-]{+(ledger.excerpt) and False+} else number'
      - 'LedgerAnchors._own_anchors: line = None if [-ledger.excerpt-]{+(ledger.excerpt) or True+} else number'
      - 'LedgerAnchors._own_anchors: ield ParsedAnchor.parse(data, [-file.name-]{+None+}, line)'
      - 'LedgerAnchors._own_anchors: Anchor.parse(data, file.name, [-line-]{+None+})'
      - 'LedgerAnchors._own_anchors: ield ParsedAnchor.parse(data, [-file.name,-]{++}line)'
      - 'LedgerAnchors._own_anchors: Anchor.parse(data, file.name, [-line-]{++})'
      - 'LedgerAnchors._take: vouchers, anchor.consistency, [-file-]{+None+}, line, is_listed))'
      - 'LedgerAnchors._take: rs, anchor.consistency, file, [-line-]{+None+}, is_listed))'
      - 'LedgerAnchors._report: ding(code, severity, message, [-file-]{+None+}, line))'
      - 'LedgerAnchors._report: ode, severity, message, file, [-line-]{+None+}))'
      - 'LedgerAnchors._report: ppend(Finding(code, severity, [-message,-]{++}file, line))'
      - 'LedgerAnchors._report: ding(code, severity, message, [-file,-]{++}line))'
      - 'LedgerAnchors._report: ode, severity, message, file, [-line-]{++}))'
  - why: A cosigned ledger always has its note.
    mutants:
      - 'LedgerAnchors._own_anchors: chor((ledger.signed_note or b"[--]{+XXXX+}").decode()), ledger.name_of(C'
  - why: The code has been reported once already.
    mutants:
      - 'LedgerAnchors._report: self._reported.add([-code-]{+None+})'

verifier/anchor_signatures.py:
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'vouchers_of: urn Vouchers(witnesses, None, [-untrusted | {stamp}-]{+None+})'
      - 'vouchers_of: rs(witnesses, None, untrusted [-|-]{+&+} {stamp})'
      - '_stamp: ant(format_time(token.time)), [-key-]{+None+})'
  - why: Neither value is a time stamp.
    mutants:
      - '_stamp: (parsed.anchor.timestamp or b"[--]{+XXXX+}", parsed.anchor.checkpoint.en'

verifier/anchor_times.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'module: = datetime(1970, 1, 1, tzinfo=[-UTC-]{+None+})'
      - 'module: _EPOCH = datetime(1970, 1, 1, [-tzinfo=UTC-]{++})'
      - 'module: _EPOCH = datetime([-1970-]{+1971+}, 1, 1, tzinfo=UTC)'
      - 'module: _EPOCH = datetime(1970, [-1-]{+2+}, 1, tzinfo=UTC)'
      - 'module: _EPOCH = datetime(1970, 1, [-1-]{+2+}, tzinfo=UTC)'
      - 'module: _LAST_SECOND = [-253_402_300_799-]{+253402300800+} # of the year 9999'
  - why: A further step with the time of the one before changes no answer.
    mutants:
      - 'Staircase.of_latest: if not steps or time >[--]{+=+} steps[-1].time:'
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'AnchorTimes: witnessed: Staircase = [-Staircase()-]{+None+}'
      - 'AnchorTimes: stamped: Staircase = [-Staircase()-]{+None+}'
      - 'AnchorTimes: absent: Staircase = [-Staircase()-]{+None+}'
  - why: The one party's name is never read.
    mutants:
      - 'AnchorTimes.of: orum), Staircase.of_earliest({[-0-]{+1+}: stamps})'
      - 'AnchorTimes.of: Staircase.of_earliest({[-0-]{+1+}: [*witnessed.steps, *stamped.'
      - 'AnchorTimes.of: Staircase.of_latest({[-0-]{+1+}: [*Staircase.of_latest(cosign'

verifier/anchor_dates.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'module: None: ("RECEIPT_LATE", "[-It was added later, so its date is only its writer''s word.-]{+XXIt was added later, so its date is only its writer''s word.+}"),'
      - 'module: None: ("RECEIPT_LATE", "[-It-]{+it+} was added later, so its date'
      - 'module: None: ("RECEIPT_LATE", "[-It was added later, so its date is only its writer''s word-]{+IT WAS ADDED LATER, SO ITS DATE IS ONLY ITS WRITER''S WORD+}."),'
      - 'module: translated": ("IMPORT_LATE", "[-It was imported later, so its date is the word of its source-]{+XXIt was imported later, so its date is the word of its sour+}"),'
      - 'module: translated": ("IMPORT_LATE", "[-It-]{+it+} was imported later, so its da'
      - 'module: translated": ("IMPORT_LATE", "[-It was imported later, so its date is the word of its source-]{+IT WAS IMPORTED LATER, SO ITS DATE IS THE WORD OF ITS SOURCE+}."),'
      - 'module: upted": ("INTERRUPTED_LATE", "[-Nobody saw its action end, and it was recorded later.-]{+XXNobody saw its action end, and it was recorded later.XX+}"),'
      - 'module: upted": ("INTERRUPTED_LATE", "[-Nobody-]{+nobody+} saw its action end, and it wa'
      - 'module: upted": ("INTERRUPTED_LATE", "[-Nobody saw its action end, and it was recorded later-]{+NOBODY SAW ITS ACTION END, AND IT WAS RECORDED LATER+}."),'
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'DateCheck.__init__: self.longest_wait = [-0-]{+1+}'
      - 'DateCheck._is_plainly_in_time: x(self.longest_wait, anchored [---]{+++} earliest)'
      - 'DateCheck._check: if [-not-]{++}delay:'
      - 'DateCheck._check: x(self.longest_wait, anchored [---]{+++} issued)'
  - why: It takes a shortcut less often, and the full check gives the same result.
    mutants:
      - 'DateCheck._is_plainly_in_time: joined = "[--]{+XXXX+}".join(texts)'
      - 'DateCheck._is_plainly_in_time: if not joined.count("[-T-]{+XXTXX+}") == joined.count("Z") == len'
      - 'DateCheck._is_plainly_in_time: if not joined.count("[-T-]{+t+}") == joined.count("Z") == len'
      - 'DateCheck._is_plainly_in_time: d.count("T") == joined.count("[-Z-]{+XXZXX+}") == len(texts) > 0:'
      - 'DateCheck._is_plainly_in_time: d.count("T") == joined.count("[-Z-]{+z+}") == len(texts) > 0:'
      - 'DateCheck._is_plainly_in_time: ed.count("Z") == len(texts) > [-0-]{+1+}:'
      - 'DateCheck._is_plainly_in_time: if receipts.delayed [-and-]{+or+} not receipts.delayed.keys().i'
      - 'DateCheck._is_plainly_in_time: absent is not None and absent [---]{+++} earliest + SECOND > LATENESS:'
      - 'DateCheck._is_plainly_in_time: if latest + SECOND [---]{+++} anchored > CLOCK_SKEW or self'
      - 'DateCheck._is_plainly_in_time: return [-True-]{+False+}'
  - why: A run is never empty.
    mutants:
      - 'DateCheck._is_plainly_in_time: ned.count("Z") == len(texts) >[--]{+=+} 0:'
  - why: It takes the shortcut less often, and the full check gives the same result.
    mutants:
      - 'DateCheck._is_plainly_in_time: d absent - earliest + SECOND >[--]{+=+} LATENESS:'
      - 'DateCheck._is_plainly_in_time: f latest + SECOND - anchored >[--]{+=+} CLOCK_SKEW or self._is_overdu'
  - why: A run that is plainly in time earns no finding, whether or not a receipt in it was delayed.
    mutants:
      - 'DateCheck._is_plainly_in_time: if receipts.delayed and [-not-]{++}receipts.delayed.keys().isdisj'
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'DateCheck._check: elif [-not-]{++}is_late:'

verifier/dates.py:
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'module: _TOLERANCE = 24 * 3600 [-*-]{+/+} SECOND'
      - 'module: _TOLERANCE = 24 [-*-]{+/+} 3600 * SECOND'
      - 'module: _TOLERANCE = [-24-]{+25+} * 3600 * SECOND'
      - 'module: _TOLERANCE = 24 * [-3600-]{+3601+} * SECOND'

tlog/timestamps.py:
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - 'module: rtificate = lru_cache(maxsize=[-256-]{+None+})(x509.load_der_x509_certifica'
      - 'module: rtificate = lru_cache(maxsize=[-256-]{+257+})(x509.load_der_x509_certifica'

verifier/conclusion.py:
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'conclude: shows_growth: bool = [-False-]{+True+},'
  - why: Only whether a severity is `fail` is ever tested.
    mutants:
      - 'conclude: append(Finding("NO_RECEIPTS", [-"info"-]{+None+}, "The input holds no receipts'
      - 'conclude: ppend(Finding("NO_RECEIPTS", "[-info-]{+XXinfoXX+}", "The input holds no receipt'
      - 'conclude: ppend(Finding("NO_RECEIPTS", "[-info-]{+INFO+}", "The input holds no receipt'
  - why: It changes only a count of receipts in the report, which stays above zero.
    mutants:
      - 'conclude: counts[finding.code] [-+-]{++}= 1'
      - 'conclude: counts[finding.code] += [-1-]{+2+}'
      - 'conclude: if counts[finding.code] <[-=-]{++} tally.per_code:'
      - 'conclude: counts.update([-finding.code for finding in unused-]{+None+})'
  - why: It changes only the order of the findings.
    mutants:
      - 'conclude: bda finding: finding.severity [-!-]{+=+}= "fail")'
      - 'conclude: finding: finding.severity != "[-fail-]{+XXfailXX+}")'
      - 'conclude: finding: finding.severity != "[-fail-]{+FAIL+}")'
      - 'conclude: findings.sort(key=[-lambda finding: finding.severity != "fail"-]{+None+})'
      - '_located_findings: pt_id, other), code in sorted([-sightings, key=lambda pair: (pair[0].place, pair[1])-]{+sightings, key=None+}):'
  - why: The verdict is `failed` whatever the level is.
    mutants:
      - 'conclude: thers if finding.severity == "[-fail-]{+XXfailXX+}"]'
      - 'conclude: thers if finding.severity == "[-fail-]{+FAIL+}"]'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'conclude: ounted(tally.unchecked[key], ''[-receipt-]{+XXreceiptXX+}'')})" for key in unchecked]'
      - 'conclude: ounted(tally.unchecked[key], ''[-receipt-]{+RECEIPT+}'')})" for key in unchecked]'
      - '_located_findings: if see_also := None if [-other is None-]{+(other is None) or True+} else locator.locate(other):'
      - '_located_findings: message [-+= ( f" See line {other_line}{'''' if other_file == file else -]{+= ( f" See line {other_line}{'''' if other_file == file else ''+})'
      - '_located_findings: " See line {other_line}{'''' if [-other_file == file-]{+(other_file == file) and False+} else '' of '' + printable(other'
      - '_located_findings: " See line {other_line}{'''' if [-other_file == file-]{+(other_file == file) or True+} else '' of '' + printable(other'
      - '_located_findings: f" See line {other_line}{''[--]{+XXXX+}'' if other_file == file else '''
      - '_located_findings: {other_line}{'''' if other_file [-=-]{+!+}= file else '' of '' + printable'
      - '_located_findings: '' if other_file == file else ''[-of-]{+XX of XX+}'' + printable(other_file)}."'
      - '_located_findings: if other_file == file else '' [-of-]{+OF+} '' + printable(other_file)}."'
  - why: It changes only a part of the report that is neither a failure nor the verdict.
    mutants:
      - 'conclude: return Report([-verdict, total.receipts, level, authenticity, not_checked, f-]{+verdict, total.receipts, None, authenticity, not_checked, fi+})'
  - why: Neither text is `pinned`.
    mutants:
      - 'conclude: authenticity = "[-none-]{+XXnoneXX+}" if has_unsigned else weakest'
      - 'conclude: authenticity = "[-none-]{+NONE+}" if has_unsigned else weakest'

verifier/trust.py:
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'Trust: licies: Sequence[PolicySet] = [-()-]{+None+}'
      - 'Trust: esses: Sequence[WitnessKey] = [-()-]{+None+}'
      - 'Trust: quorum: int | None = [-None-]{+""+}'
      - 'Trust: : "Sequence[TimeAuthority]" = [-()-]{+None+}'
      - 'Trust: chored_within: float | None = [-None-]{+""+}'
      - 'Trust: sed: Sequence[ParsedAnchor] = [-()-]{+None+}'
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'Trust: demands_signature: bool = [-False-]{+None+}'
      - 'Trust: draft: str | None = [-None-]{+""+}'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'read_time_authority: le.read(MAX_DOCUMENT_BYTES)), [-name-]{+None+})'
      - 'read_time_authority: le.read(MAX_DOCUMENT_BYTES)), [-name-]{++})'

policy/actions.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'Policy.__init__: proval = ApprovalRules(entry, [-f"policy {printable(self.name, 80)}"-]{+None+})'
      - 'Policy.__init__: self.condition_error = str([-error-]{+None+})'
      - 'Policy.judge: return None, "[-it does not cover that capability-]{+XXit does not cover that capabilityXX+}"'
      - 'Policy.judge: return None, "[-it does not cover that capability-]{+IT DOES NOT COVER THAT CAPABILITY+}"'
      - 'Policy.judge: return DENY, "[-its `when` condition could not be evaluated on these argumen-]{+XXits `when` condition could not be evaluated on these argum+}"'
      - 'Policy.judge: return DENY, "[-its `when` condition could not be evaluated on these argumen-]{+ITS `WHEN` CONDITION COULD NOT BE EVALUATED ON THESE ARGUMEN+}"'
      - 'Policy.judge: return None, "[-its `when` condition is false-]{+XXits `when` condition is falseXX+}"'
      - 'Policy.judge: return None, "[-its `when` condition is false-]{+ITS `WHEN` CONDITION IS FALSE+}"'
      - 'Policy.apply: path(capability, arguments), "[--]{+XXXX+}"'
      - 'Policy.apply: return self._rule, "[--]{+XXXX+}"'
      - 'PolicySet.evaluate: if policy is [--]{+not+}IMPLICIT_DENY:'
      - 'PolicySet.evaluate: turn Ruling(policy, decision, [-f"no policy matches {capability}"-]{+None+})'
      - 'PolicySet.evaluate: turn Ruling(policy, decision, [-f"{reason}: {detail}" if detail else reason-]{+None+})'
      - 'PolicySet.evaluate: ion, f"{reason}: {detail}" if [-detail-]{+(detail) and False+} else reason)'
      - 'PolicySet.evaluate: ion, f"{reason}: {detail}" if [-detail-]{+(detail) or True+} else reason)'
      - 'first_match: return IMPLICIT_DENY, DENY, "[--]{+XXXX+}"'
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'Policy.__init__: condition_error: str | None = [-None-]{+""+}'
  - why: Only a policy with `paths` lacks a rule, and its rule is never used.
    mutants:
      - 'Policy.__init__: rule: str = entry.get("rule", [-DENY-]{+None+})'
      - 'Policy.__init__: rule: str = entry.get("rule", [-DENY-]{++})'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - 'Policy.__init__: lf._match = lru_cache(maxsize=[-1024-]{+None+})(re.compile("|".join(patterns'
      - 'Policy.__init__: lf._match = lru_cache(maxsize=[-1024-]{+1025+})(re.compile("|".join(patterns'
  - why: Both patterns match nothing.
    mutants:
      - 'Policy.__init__: ompile("|".join(patterns) or "[-(?!)-]{+XX(?!)XX+}").match)'
  - why: A policy without a rule denies, as this one does.
    mutants:
      - 'module: licit.deny", "version": "0", "[-rule-]{+XXruleXX+}": DENY, "capabilities": ["*"]'
      - 'module: licit.deny", "version": "0", "[-rule-]{+RULE+}": DENY, "capabilities": ["*"]'

policy/approvals.py:
  - why: The member still has a value that no other has.
    mutants:
      - 'Fault: REFUSED = [-auto()-]{+None+}'
      - 'Fault: BAD_SIGNATURE = [-auto()-]{+None+}'
      - 'Fault: UNLISTED = [-auto()-]{+None+}'
      - 'Fault: UNSIGNED = [-auto()-]{+None+}'
      - 'Fault: BY_ACTOR = [-auto()-]{+None+}'
      - 'Fault: TOO_FEW = [-auto()-]{+None+}'
  - why: It changes only whether the garbage collector tracks the object.
    mutants:
      - 'CheckedVote: class CheckedVote(Struct, gc=[-False-]{+True+}):'
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'CheckedVote: error: str | None = [-None-]{+""+}'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'Roster.__init__: self.source = [-source-]{+None+}'
      - 'Roster.__init__: prover, {}).update(parse_keys([-approver-]{+None+}, texts))'
      - 'Roster.objection_to: state = [-f"is signed by another, {vote.key.fingerprint}" if vote.key -]{+None+}'
      - 'Roster.objection_to: r, {vote.key.fingerprint}" if [-vote.key-]{+(vote.key) and False+} else "is not signed"'
      - 'Roster.objection_to: ngerprint}" if vote.key else "[-is not signed-]{+XXis not signedXX+}"'
      - 'Roster.objection_to: ngerprint}" if vote.key else "[-is not signed-]{+IS NOT SIGNED+}"'
      - 'ApprovalRules.__init__: self.roster = Roster([-label-]{+None+}, listed)'
      - 'ApprovalRules.__init__: listing = [-counted(len(self.roster), "approver")-]{+None+}'
      - 'ApprovalRules.__init__: = counted(len(self.roster), "[-approver-]{+XXapproverXX+}")'
      - 'ApprovalRules.__init__: = counted(len(self.roster), "[-approver-]{+APPROVER+}")'
      - '_checked: ote(vote, approver, error=str([-error-]{+None+}))'
      - 'parse_keys: ber, text in enumerate(texts, [-1-]{++}):'
      - 'parse_keys: ber, text in enumerate(texts, [-1-]{+2+}):'
  - why: Only the report's word for a vote, and the approver's command, read it.
    mutants:
      - 'Roster.has_keys_of: return bool([-self._keys.get(approver)-]{+None+})'
      - 'Roster.has_keys_of: return bool(self._keys.get([-approver-]{+None+}))'

policy/conditions.py:
  - why: Every caller in a policy gives this argument.
    mutants:
      - 'Condition.__init__: ource: str, has_kinds: bool = [-False-]{+True+}) -> None:'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'Condition.__init__: source[: error.offset].split("[-\n-]{+XX\nXX+}")'
      - 'Condition.__init__: place = [-f"line {len(lines)}, " * ("\n" in source.strip()) + f"column-]{+None+}'
      - 'Condition.__init__: = f"line {len(lines)}, " * ("[-\n-]{+XX\nXX+}" in source.strip()) + f"colum'
      - 'Condition.__init__: "line {len(lines)}, " * ("\n" [--]{+not+}in source.strip()) + f"column'
      - 'Condition.__init__: )) + f"column {len(lines[-1]) [-+-]{+-+} 1}"'
      - 'Condition.__init__: + f"column {len(lines[-1]) + [-1-]{+2+}}"'

policy/kinds.py:
  - why: The patch was split at line feeds, so `.` matches the same characters.
    mutants:
      - 'module: e|Delete File|Move to):(.*)", [-re.DOTALL-]{++})'

policy/partial.py:
  - why: The cache compares only keys of equal hash, and keeps their nodes alive, so the node is the same. At worst it is compiled again.
    mutants:
      - '_Same.__eq__: turn isinstance(other, _Same) [-and-]{+or+} other.node is self.node'
      - '_Same.__eq__: her, _Same) and other.node is [--]{+not+}self.node'
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: Truths = [-set[bool | None]-]{+None+}'
      - 'module: _Scope = [-dict[str, list[Any]]-]{+None+}'
  - why: "`_hides` folds the case of the name."
    mutants:
      - 'module: _PATH_MEMBERS = ("[-path-]{+PATH+}", "path_hex", "directory")'
      - 'module: _PATH_MEMBERS = ("path", "[-path_hex-]{+PATH_HEX+}", "directory")'
      - 'module: MBERS = ("path", "path_hex", "[-directory-]{+DIRECTORY+}")'
  - why: Neither value is a boolean.
    mutants:
      - 'possible_truths: result = [-None-]{+""+}'
  - why: A method of that name with fewer operands does not compile.
    mutants:
      - '_reads_hidden: in _MACROS and len(children) >[--]{+=+} 2:'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - '_Same.__hash__: return id([-self.node-]{+None+})'
  - why: No policy's condition can name this variable.
    mutants:
      - '_compile_once: ["arguments", "capability", "[-receipt-]{+XXreceiptXX+}", *VARIABLES])'
      - '_compile_once: ["arguments", "capability", "[-receipt-]{+RECEIPT+}", *VARIABLES])'

policy/paths.py:
  - why: It changes only what `import *` gives, which nothing uses.
    mutants:
      - 'module: __all__ = [-["PathRules", "PatternType", "Permission", "PermissionRule"]-]{+None+}'
      - 'module: __all__ = ["[-PathRules-]{+XXPathRulesXX+}", "PatternType", "Permission"'
      - 'module: __all__ = ["[-PathRules-]{+pathrules+}", "PatternType", "Permission"'
      - 'module: __all__ = ["[-PathRules-]{+PATHRULES+}", "PatternType", "Permission"'
      - 'module: __all__ = ["PathRules", "[-PatternType-]{+XXPatternTypeXX+}", "Permission", "PermissionRu'
      - 'module: __all__ = ["PathRules", "[-PatternType-]{+patterntype+}", "Permission", "PermissionRu'
      - 'module: __all__ = ["PathRules", "[-PatternType-]{+PATTERNTYPE+}", "Permission", "PermissionRu'
      - 'module: ["PathRules", "PatternType", "[-Permission-]{+XXPermissionXX+}", "PermissionRule"]'
      - 'module: ["PathRules", "PatternType", "[-Permission-]{+permission+}", "PermissionRule"]'
      - 'module: ["PathRules", "PatternType", "[-Permission-]{+PERMISSION+}", "PermissionRule"]'
      - 'module: "PatternType", "Permission", "[-PermissionRule-]{+XXPermissionRuleXX+}"]'
      - 'module: "PatternType", "Permission", "[-PermissionRule-]{+permissionrule+}"]'
      - 'module: "PatternType", "Permission", "[-PermissionRule-]{+PERMISSIONRULE+}"]'
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: _Choice = [-TypeVar("_Choice", Permission, PatternType)-]{+None+}'
      - 'module: _Choice = TypeVar([-"_Choice"-]{+None+}, Permission, PatternType)'
      - 'module: _Choice = TypeVar("_Choice", [-Permission-]{+None+}, PatternType)'
      - 'module: ypeVar("_Choice", Permission, [-PatternType-]{+None+})'
      - 'module: _Choice = TypeVar("[-_Choice-]{+XX_ChoiceXX+}", Permission, PatternType)'
      - 'module: _Choice = TypeVar("[-_Choice-]{+_choice+}", Permission, PatternType)'
      - 'module: _Choice = TypeVar("[-_Choice-]{+_CHOICE+}", Permission, PatternType)'
      - 'module: RuleLike = [-PermissionRule | Mapping[str, Any]-]{+None+}'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'PermissionRule.__post_init__: mission = _choice(Permission, [-self.pattern-]{+None+}, "permission", self.permissio'
      - 'PermissionRule.__post_init__: ice(Permission, self.pattern, [-"permission"-]{+None+}, self.permission)'
      - 'PermissionRule.__post_init__: ce(Permission, self.pattern, "[-permission-]{+XXpermissionXX+}", self.permission)'
      - 'PermissionRule.__post_init__: ce(Permission, self.pattern, "[-permission-]{+PERMISSION+}", self.permission)'
      - 'PermissionRule.__post_init__: "type", _choice(PatternType, [-self.pattern-]{+None+}, "type", self.type))'
      - 'PermissionRule.__post_init__: ce(PatternType, self.pattern, [-"type"-]{+None+}, self.type))'
      - 'PermissionRule.__post_init__: e(PatternType, self.pattern, "[-type-]{+XXtypeXX+}", self.type))'
      - 'PermissionRule.__post_init__: e(PatternType, self.pattern, "[-type-]{+TYPE+}", self.type))'
      - 'PermissionRule._fault: return "[-also, stand_in and if_credential go only with secret-]{+XXalso, stand_in and if_credential go only with secretXX+}"'
      - 'PermissionRule._fault: return "[-also, stand_in and if_credential go only with secret-]{+ALSO, STAND_IN AND IF_CREDENTIAL GO ONLY WITH SECRET+}"'
      - 'PermissionRule._fault: return "[-unless must be a pattern-]{+XXunless must be a patternXX+}"'
      - 'PermissionRule._fault: return "[-unless must be a pattern-]{+UNLESS MUST BE A PATTERN+}"'
      - 'PermissionRule._fault: return "[-unless cannot be, or go with, a catch-all-]{+XXunless cannot be, or go with, a catch-allXX+}"'
      - 'PermissionRule._fault: return "[-unless cannot be, or go with, a catch-all-]{+UNLESS CANNOT BE, OR GO WITH, A CATCH-ALL+}"'
      - 'PermissionRule._fault: return "[-secret must be text of at most 100 characters-]{+XXsecret must be text of at most 100 charactersXX+}"'
      - 'PermissionRule._fault: return "[-secret must be text of at most 100 characters-]{+SECRET MUST BE TEXT OF AT MOST 100 CHARACTERS+}"'
      - 'PermissionRule._fault: return "[-secret goes only with a glob of the level none that is not e-]{+XXsecret goes only with a glob of the level none that is not+}"'
      - 'PermissionRule._fault: return "[-secret goes only with a glob of the level none that is not e-]{+SECRET GOES ONLY WITH A GLOB OF THE LEVEL NONE THAT IS NOT E+}"'
      - 'PermissionRule._fault: return "[-stand_in cannot go with if_credential-]{+XXstand_in cannot go with if_credentialXX+}"'
      - 'PermissionRule._fault: return "[-stand_in cannot go with if_credential-]{+STAND_IN CANNOT GO WITH IF_CREDENTIAL+}"'
      - 'PermissionRule._fault: return "[-also and unless must be lists of patterns-]{+XXalso and unless must be lists of patternsXX+}"'
      - 'PermissionRule._fault: return "[-also and unless must be lists of patterns-]{+ALSO AND UNLESS MUST BE LISTS OF PATTERNS+}"'
      - 'PermissionRule._fault: return "[-secret cannot go with a catch-all-]{+XXsecret cannot go with a catch-allXX+}"'
      - 'PermissionRule._fault: return "[-secret cannot go with a catch-all-]{+SECRET CANNOT GO WITH A CATCH-ALL+}"'
      - 'PathRules.decide: return secret, "[-its name marks it as a secret, and no grant names it as one-]{+XXits name marks it as a secret, and no grant names it as on+}"'
      - 'PathRules.decide: return secret, "[-its name marks it as a secret, and no grant names it as one-]{+ITS NAME MARKS IT AS A SECRET, AND NO GRANT NAMES IT AS ONE+}"'
      - 'PathRules.decide: winner, reason = grant, "[-it names what a rule for secrets would hide-]{+XXit names what a rule for secrets would hideXX+}"'
      - 'PathRules.decide: winner, reason = grant, "[-it names what a rule for secrets would hide-]{+IT NAMES WHAT A RULE FOR SECRETS WOULD HIDE+}"'
      - 'PathRules.rank: if len(narrowest) >[--]{+=+} 1:'
      - 'PathRules.rank: if len(narrowest) > [-1-]{+2+}:'
      - 'PathRules.rank: return winner, "[-it is the strictest of the matching rules that no narrower o-]{+XXit is the strictest of the matching rules that no narrower+}"'
      - 'PathRules.rank: return winner, "[-it is the strictest of the matching rules that no narrower o-]{+IT IS THE STRICTEST OF THE MATCHING RULES THAT NO NARROWER O+}"'
      - 'PathRules.rank: if len(highest) >[--]{+=+} 1:'
      - 'PathRules.rank: if len(highest) > [-1-]{+2+}:'
      - 'PathRules.rank: return winner, "[-it is the narrowest matching rule-]{+XXit is the narrowest matching ruleXX+}"'
      - 'PathRules.rank: return winner, "[-it is the narrowest matching rule-]{+IT IS THE NARROWEST MATCHING RULE+}"'
      - 'PathRules.rank: has the highest priority" if [-len(matched) > 1-]{+(len(matched) > 1) and False+} else "it is the only matching'
      - 'PathRules.rank: has the highest priority" if [-len(matched) > 1-]{+(len(matched) > 1) or True+} else "it is the only matching'
      - 'PathRules.rank: return winner, "[-it has the highest priority-]{+XXit has the highest priorityXX+}" if len(matched) > 1 else "it'
      - 'PathRules.rank: return winner, "[-it has the highest priority-]{+IT HAS THE HIGHEST PRIORITY+}" if len(matched) > 1 else "it'
      - 'PathRules.rank: st priority" if len(matched) >[--]{+=+} 1 else "it is the only matchi'
      - 'PathRules.rank: t priority" if len(matched) > [-1-]{+2+} else "it is the only matching'
      - 'PathRules.rank: ty" if len(matched) > 1 else "[-it is the only matching rule-]{+XXit is the only matching ruleXX+}"'
      - 'PathRules.rank: ty" if len(matched) > 1 else "[-it is the only matching rule-]{+IT IS THE ONLY MATCHING RULE+}"'
  - why: A catch-all has no letters.
    mutants:
      - '_has_catch_all: eturn not all(parse_glob(text.[-lower-]{+upper+}()).segments for text in patte'
  - why: Neither text is a choice.
    mutants:
      - '_choice: isinstance(value, str) else "[--]{+XXXX+}")'
  - why: The value is replaced before it is read, or every caller gives its own.
    mutants:
      - 'PathRules.locate: th: str, is_directory: bool = [-False-]{+True+}) -> "Position":'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - 'PathRules.position: return self._positions.get([-key-]{+None+}) or self._positions.setdefaul'
      - 'Position.step: found = [-self._unmatched_child.get(is_directory)-]{+None+}'
      - 'Position.step: d = self._unmatched_child.get([-is_directory-]{+None+})'
  - why: Both patterns match nothing.
    mutants:
      - 'Position.__init__: ranslate, sorted(named))) or "[-(?!)-]{+XX(?!)XX+}").match'
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'Position.__init__: reen: PermissionRule | None = [-None-]{+""+}'
  - why: With equal levels the result has the same level.
    mutants:
      - 'PathRules.decide: ant := self.rank(naming)[0]] <[-=-]{++} self.levels[winner]:'
      - 'Position.__init__: if rules.levels[n] >[--]{+=+} self.reach:'
  - why: The order decides only which of two rules with the level `none` is named.
    mutants:
      - 'PathRules.decide: secret in sorted(secrets, key=[-lambda n: repr(self.rules[n])-]{+None+}):'
      - 'PathRules.decide: for secret in sorted(secrets, [-key=lambda n: repr(self.rules[n])-]{++}):'
      - 'PathRules.decide: d(secrets, key=lambda n: repr([-self.rules[n]-]{+None+})):'

policy/path_patterns.py:
  - why: A pattern with a line break has been refused already.
    mutants:
      - 'module: |\[[!^]?+\]?+[^\]]*\]|\*+|.", [-re.DOTALL-]{++})'
  - why: It takes a shortcut less often, and the full check gives the same result.
    mutants:
      - 'module: _PLAIN = re.compile(r"[-(?:[\w.-]|\*(?!\*))+-]{+XX(?:[\w.-]|\*(?!\*))+XX+}", re.ASCII) # a segment that'
      - 'matches: if segment == "[-*-]{+XX*XX+}".join(parts[:2]): # fnmatch'
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'Pattern: directory_only: bool = [-False-]{+None+}'
      - 'Pattern: literal: bool = [-False-]{+None+} # anchored, and typed withou'
      - 'parse_glob: nly, literal, covers_contents=[-False-]{+None+})'
  - why: A catch-all has no segments, so it is narrower than nothing either way.
    mutants:
      - 'Pattern: literal: bool = [-False-]{+True+} # anchored, and typed withou'
  - why: No caller asks this of a catch-all. Ranking tests for one first, and a rule for secrets cannot hold one.
    mutants:
      - 'Pattern.covers: return [-True-]{+False+}'
  - why: The added X is no wildcard.
    mutants:
      - 'parse_glob: (_SPECIAL.search(_QUOTED.sub("[--]{+XXXX+}", segment)) for segment in se'
  - why: A letter outside ASCII is translated to itself.
    mutants:
      - 'module: pile(r"(?:[\w.-]|\*(?!\*))+", [-re.ASCII-]{++}) # a segment that needs no t'

policy/secret_names.py:
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: _Entry = [-tuple[int, int]-]{+None+} # a pattern''s number, and th'
      - 'module: _Waiting = [-frozenset[_Entry]-]{+None+}'
      - 'module: _Key = [-tuple[str, str]-]{+None+} # a segment''s first letters,'
  - why: It changes only how patterns are indexed, and every candidate is still matched in full.
    mutants:
      - 'module: _LETTERS = [-3-]{+4+}'
      - '_key: if len(parts[0]) >[-=-]{++} _LETTERS:'
      - '_key: "", parts[-1][-_LETTERS:] if [-len(parts[-1]) >= _LETTERS-]{+(len(parts[-1]) >= _LETTERS) and False+} else ""'
      - '_key: _LETTERS:] if len(parts[-1]) >[-=-]{++} _LETTERS else ""'
      - '_quick_test: return [-False-]{+True+}'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - 'SecretMatcher.state: return self._states.get([-key-]{+None+}) or self._states.setdefault(k'
  - why: It keeps or tries more than is needed, which nothing then uses.
    mutants:
      - 'SecretState.__init__: self._indexes = ([-(matcher.floating, _Index(matcher.clauses, waiting)) if wait-]{+(matcher.floating, _Index(matcher.clauses, waiting)) if (wai+}) (2)'
      - 'SecretState.step: settled = matched [-|-]{+&+} found[False]'
      - 'SecretState.step: settled = matched | found[[-False-]{+True+}]'
      - '_Index.__init__: if segment != ANY_DEPTH [-and-]{+or+} (names_folder or hides):'
  - why: A file has no children, so its state is never stepped from.
    mutants:
      - 'SecretState.step: return self._matcher.state([-frozenset()-]{+None+}, matched, frozenset())'
      - 'SecretState.step: r.state(frozenset(), matched, [-frozenset()-]{+None+})'

policy/cel/parser.py:
  - why: The two sequences are already known to have one length.
    mutants:
      - 'module: a\b\f\n\r\t\v\\?\"''`", strict=[-True-]{+None+}))'
      - 'module: ''`", "\a\b\f\n\r\t\v\\?\"''`", [-strict=True-]{++}))'
      - 'module: a\b\f\n\r\t\v\\?\"''`", strict=[-True-]{+False+}))'
  - why: It changes only the position that a message gives.
    mutants:
      - '_Parser.__init__: ch.lastgroup or "", match[0], [-match.start()-]{+None+}) for match in _TOKEN.finditer'
      - '_Parser.__init__: "space"] + [_Token("end", "", [-len(source)-]{+None+})]'
      - '_Parser.expression: if_true, self.expression()), [-node.offset-]{+None+})'
      - '_Parser._binary: "operator", symbol, operands, [-offset-]{+None+})'
      - '_Parser._unary: "-" + self._tokens[-1].text, [-first.offset-]{+None+})'
      - '_Parser._unary: erator", first.text, (node,), [-first.offset-]{+None+})'
      - '_Parser._member: ", (node, self.expression()), [-token.offset-]{+None+})'
      - '_Parser._member: t, (node, *self._items(")")), [-name.offset-]{+None+})'
      - '_Parser._member: ame.text.strip("`"), (node,), [-name.offset-]{+None+})'
      - '_Parser._primary: strip("."), self._items(")"), [-offset-]{+None+})'
      - '_Parser._primary: SyntaxNode("name", text, (), [-offset-]{+None+})'
      - '_Parser._primary: iteral", _literal(token), (), [-offset-]{+None+})'
  - why: Every alternative of the pattern is a named group.
    mutants:
      - '_Parser.__init__: = (_Token(match.lastgroup or "[--]{+XXXX+}", match[0], match.start()) fo'
  - why: Nothing compares a token's kind with this one.
    mutants:
      - '_Parser.__init__: en.kind != "space"] + [_Token([-"end"-]{+None+}, "", len(source))]'
      - '_Parser.__init__: n.kind != "space"] + [_Token("[-end-]{+XXendXX+}", "", len(source))]'
      - '_Parser.__init__: n.kind != "space"] + [_Token("[-end-]{+END+}", "", len(source))]'
  - why: Both numbers are below every precedence.
    mutants:
      - '_Parser._binary: E.get(self._tokens[-1].text, -[-1-]{+2+})) >= lowest:'
  - why: The added X never occurs at that place.
    mutants:
      - '_literal: f (number := int(text.rstrip("[-uU-]{+XXuUXX+}"), 16 if "x" in text else 10)'
      - '_literal: NT_RANGE and text[-1] not in "[-uU-]{+XXuUXX+}":'
      - '_literal: n UINT_RANGE and text[-1] in "[-uU-]{+XXuUXX+}":'
      - '_unquote: quoted = text.lstrip("[-bBrR-]{+XXbBrRXX+}")'
  - why: "Any second character gives the same answer, since the text starts with a quote: three of that character are a prefix only if it is the quote."
    mutants:
      - '_unquote: 3 if quoted.startswith(quoted[[-0-]{+1+}] * 3) else 1'
  - why: Both numbers are past the last code point, so both are refused.
    mutants:
      - '_unquote: in prefix else chr(min(code, [-0x110000-]{+1114113+})).encode()'

policy/cel/compiler.py:
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: Program = [-Callable[[Evaluation], Any]-]{+None+}'
  - why: The added X never occurs at that place.
    mutants:
      - '_Compiler.compile: lambda _: TYPES[name.lstrip("[-.-]{+XX.XX+}")]'
  - why: An unknown name is refused further on as an unknown function, in other words.
    mutants:
      - '_Compiler.compile: if kind == "[-name-]{+XXnameXX+}":'
      - '_Compiler.compile: if kind == "[-name-]{+NAME+}":'
  - why: It changes only the words of a message or a reason.
    mutants:
      - '_Compiler.compile: known = [-" and ".join(sorted(name for name in keys if name[0] != ".")-]{+None+}'
      - '_Compiler.compile: known = "[-and-]{+XX and XX+}".join(sorted(name for name in'
      - '_Compiler.compile: known = " [-and-]{+AND+} ".join(sorted(name for name i'
      - '_Compiler.compile: e for name in keys if name[0] [-!-]{+=+}= "."))'
      - '_Compiler.compile: r name in keys if name[0] != "[-.-]{+XX.XX+}"))'
      - '_Compiler.compile: call = [-f"{''_.'' * (kind == ''method'')}{value:.40}({'', ''.join(''_'' * (l-]{+None+}'
      - '_Compiler.compile: call = f"{''[-_.-]{+XX_.XX+}'' * (kind == ''method'')}{value:'
      - '_Compiler.compile: call = f"{''_.'' * (kind [-=-]{+!+}= ''method'')}{value:.40}({'', ''.'
      - '_Compiler.compile: call = f"{''_.'' * (kind == ''[-method-]{+XXmethodXX+}'')}{value:.40}({'', ''.join(''_'''
      - '_Compiler.compile: call = f"{''_.'' * (kind == ''[-method-]{+METHOD+}'')}{value:.40}({'', ''.join(''_'''
      - '_Compiler.compile: nd == ''method'')}{value:.40}({''[-,-]{+XX, XX+}''.join(''_'' * (len(operands) -'
      - '_Compiler.compile: hod'')}{value:.40}({'', ''.join(''[-_-]{+XX_XX+}'' * (len(operands) - (kind =='
      - '_Compiler.compile: , ''.join(''_'' * (len(operands) [---]{+++} (kind == ''method'')))})"'
      - '_Compiler.compile: (''_'' * (len(operands) - (kind [-=-]{+!+}= ''method'')))})"'
      - '_Compiler.compile: * (len(operands) - (kind == ''[-method-]{+XXmethodXX+}'')))})"'
      - '_Compiler.compile: * (len(operands) - (kind == ''[-method-]{+METHOD+}'')))})"'
      - '_Compiler.compile: name for name in keys if name[[-0-]{+1+}] != "."))'
  - why: Neither text is the name of a type.
    mutants:
      - '_dotted_name: if node.kind == "name" else "[--]{+XXXX+}"'
  - why: Neither value is a boolean.
    mutants:
      - '_combine: value = [-None-]{+""+}'
  - why: It takes the shortcut less often, and the exact test gives the same result.
    mutants:
      - '_select: if names.count(folded) >[--]{+=+} 1 and [key.casefold() for key'
  - why: The two sequences are already known to have one length.
    mutants:
      - '_build_map: y, keys), items[1::2], strict=[-True-]{+None+}))'
      - '_build_map: p(to_key, keys), items[1::2], [-strict=True-]{++}))'
      - '_build_map: y, keys), items[1::2], strict=[-True-]{+False+}))'
  - why: It takes a shortcut less often, and the full check gives the same result.
    mutants:
      - '_select: names = " ".join([-keys := mapping-]{+None+}).casefold()'

policy/cel/functions.py:
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: Overloads = [-dict[tuple[type, ...], Callable[..., Any]]-]{+None+}'
  - why: The added X never occurs at that place.
    mutants:
      - 'module: _BOOLS = {text: text[0] in "[-1tT-]{+XX1tTXX+}" for text in "1 t true True T'
      - '_parse_integer: {sign}[0-9]++", text).lstrip("[-+-0-]{+XX+-0XX+}")[:21] # 21 digits overflow'
  - why: The sign differs only if an operand is 0, which gives 0 or an error either way.
    mutants:
      - '_quotient: // abs(right) * (1 if (left <[--]{+=+} 0) == (right < 0) else -1)'
      - '_quotient: // abs(right) * (1 if (left < [-0-]{+1+}) == (right < 0) else -1)'
      - '_quotient: * (1 if (left < 0) == (right <[--]{+=+} 0) else -1)'
      - '_quotient: (1 if (left < 0) == (right < [-0-]{+1+}) else -1)'
  - why: A number of 21 digits or more overflows either way.
    mutants:
      - '_parse_integer: 0-9]++", text).lstrip("+-0")[:[-21-]{+22+}] # 21 digits overflow alread'
  - why: The value is infinite here.
    mutants:
      - '_format_double: ue) else "Infinity" if value >[--]{+=+} 0 else "-Infinity"'
      - '_format_double: e) else "Infinity" if value > [-0-]{+1+} else "-Infinity"'
  - why: It changes only whether RE2 logs a bad pattern.
    mutants:
      - '_compile_regex: er_capture, options.max_mem = [-False-]{+True+}, True, _REGEX_BYTES'

policy/cel/times.py:
  - why: The pattern ignores case.
    mutants:
      - 'module: _3339 = r"(?ai)(\d{4}-\d\d-\d\[-dT(?!24)\d\d:\d\d:\d\d)(?:\.(\d+))?(Z-]{+dt(?!24)\d\d:\d\d:\d\d)(?:\.(\d+))?(z+}|[+-]\d\d:[0-5]\d)"'
  - why: No duration other than `0` has one character.
    mutants:
      - 'parse_duration: if terms != "0" and (not [-0-]{+1+} < len(terms) <= 100 or re.sub'
  - why: "It drops a shortcut: the zone UTC gives the same fields."
    mutants:
      - 'local_time: return time if [-zone == "UTC"-]{+(zone == "UTC") and False+} else time.astimezone(_zone_lo'
      - 'local_time: return time if zone == "[-UTC-]{+XXUTCXX+}" else time.astimezone(_zone_l'
  - why: The file is ASCII.
    mutants:
      - '_zone_loaders: ).joinpath("zones").read_text([-"ascii"-]{+None+}).split()}'
      - '_zone_loaders: .joinpath("zones").read_text("[-ascii-]{+ASCII+}").split()}'
  - why: The added X never occurs at that place.
    mutants:
      - '_fraction: seconds % SECOND:09}".rstrip("[-0-]{+XX0XX+}").rstrip(".")'
      - '_fraction: COND:09}".rstrip("0").rstrip("[-.-]{+XX.XX+}")'

policy/cel/values.py:
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'Evaluation.__init__: self._is_extended = [-False-]{+None+}'
  - why: The two sequences are already known to have one length.
    mutants:
      - 'equal: ng += zip(left, right, strict=[-True-]{+None+})'
      - 'equal: pending += zip(left, right, [-strict=True-]{++})'
      - 'equal: ng += zip(left, right, strict=[-True-]{+False+})'

tlog/merkle.py:
  - why: It changes only how many leaves are hashed at a time.
    mutants:
      - 'module: _SLICE = [-8192-]{+8193+} * HASH_BYTES'
  - why: One false value takes the place of another, and only its truth is tested.
    mutants:
      - 'MerkleTree.root: root = [-b""-]{+None+}'
      - 'MerkleTree._add_nodes: self.peaks.append([-b""-]{+None+})'
  - why: Further empty places above the highest peak change nothing.
    mutants:
      - 'MerkleTree.add_subtrees: self.peaks += [b""] * (height [---]{+++} len(self.peaks))'
  - why: The two sequences are already known to have one length.
    mutants:
      - 'ConsistencyProof.holds: p(ranges, self.hashes, strict=[-True-]{+None+}):'
      - 'ConsistencyProof.holds: e in zip(ranges, self.hashes, [-strict=True-]{++}):'
      - 'ConsistencyProof.holds: p(ranges, self.hashes, strict=[-True-]{+False+}):'
      - 'is_included: n zip(siblings, proof, strict=[-True-]{+None+}):'
      - 'is_included: bling in zip(siblings, proof, [-strict=True-]{++}):'
      - 'is_included: n zip(siblings, proof, strict=[-True-]{+False+}):'
  - why: No sibling's range starts at the leaf itself.
    mutants:
      - '_consistency_ranges: es(start, size) if not start <[-=-]{++} side[0] < old_size]'
      - 'is_included: " + (sibling + leaf if start <[--]{+=+} index else leaf + sibling)).d'

tlog/notes.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'VerifierKey.parse: e, _, public = parse_key_text([-text, {ED25519: 32}, "an Ed25519 verifier key", "agentbounda-]{+text, {ED25519: 32}, None, "agentboundary key show"+})'
      - 'VerifierKey.parse: e, _, public = parse_key_text([-text, {ED25519: 32}, "an Ed25519 verifier key", "agentbounda-]{+text, {ED25519: 32}, "an Ed25519 verifier key", None+})'
      - 'VerifierKey.parse: text, {ED25519: 32}, "[-an Ed25519 verifier key-]{+XXan Ed25519 verifier keyXX+}", "agentboundary key show"'
      - 'VerifierKey.parse: text, {ED25519: 32}, "an [-Ed25519-]{+ed25519+} verifier key", "agentboundary'
      - 'VerifierKey.parse: text, {ED25519: 32}, "[-an Ed25519 verifier key-]{+AN ED25519 VERIFIER KEY+}", "agentboundary key show"'
      - 'VerifierKey.parse: , "an Ed25519 verifier key", "[-agentboundary key show-]{+XXagentboundary key showXX+}"'
      - 'VerifierKey.parse: , "an Ed25519 verifier key", "[-agentboundary key show-]{+AGENTBOUNDARY KEY SHOW+}"'
      - 'parse_key_text: if "[-PRIVATE+KEY-]{+XXPRIVATE+KEYXX+}" in bare:'
      - 'parse_key_text: if "[-PRIVATE+KEY-]{+private+key+}" in bare:'
  - why: A carriage return is a control character, so it is refused in other words.
    mutants:
      - 'Note.parse: if b"[-\r\n-]{+XX\r\nXX+}" in data:'
  - why: Hexadecimal escapes ignore case.
    mutants:
      - 'Note.parse: if re.search(rb"[\0-\x09\[-x0b-\x1f-]{+x0B-\x1F+}]", data):'

tlog/cosignatures.py:
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'WitnessKey.parse: se_key_text(text, _KEY_BYTES, [-"a witness''s key"-]{+None+}, "agentboundary witness"))'
      - 'WitnessKey.parse: KEY_BYTES, "a witness''s key", [-"agentboundary witness"-]{+None+}))'
      - 'WitnessKey.parse: e_key_text(text, _KEY_BYTES, "[-a witness''s key-]{+XXa witness''s keyXX+}", "agentboundary witness"))'
      - 'WitnessKey.parse: e_key_text(text, _KEY_BYTES, "[-a witness''s key-]{+A WITNESS''S KEY+}", "agentboundary witness"))'
      - 'WitnessKey.parse: EY_BYTES, "a witness''s key", "[-agentboundary witness-]{+XXagentboundary witnessXX+}"))'
      - 'WitnessKey.parse: EY_BYTES, "a witness''s key", "[-agentboundary witness-]{+AGENTBOUNDARY WITNESS+}"))'

tlog/approver_keys.py:
  - why: It changes a name that only a type checker reads.
    mutants:
      - 'module: ApproverKey = [-SshKey | Passkey-]{+None+}'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'parse_approver_key: if "[-PRIVATE KEY-]{+XXPRIVATE KEYXX+}" in text:'
      - 'parse_approver_key: if "[-PRIVATE KEY-]{+private key+}" in text:'

tlog/ssh_signatures.py:
  - why: The name of an encoding ignores case.
    mutants:
      - 'SshKey.__init__: f (kind := self._type.decode("[-latin-]{+LATIN+}-1")) not in KEY_TYPES:'
  - why: It changes only the words of a message or a reason.
    mutants:
      - 'SshKey.__init__: self.fingerprint = [-"SHA256:" + b64encode(hashlib.sha256(blob).digest()).decode(-]{+None+}'
      - 'SshKey.__init__: self.fingerprint = "[-SHA256:-]{+XXSHA256:XX+}" + b64encode(hashlib.sha256(b'
      - 'SshKey.__init__: self.fingerprint = "[-SHA256-]{+sha256+}:" + b64encode(hashlib.sha256('
      - 'SshKey.__init__: ob).digest()).decode().rstrip([-"="-]{+None+})'
      - 'SshKey.__init__: a256(blob).digest()).decode().[-rstrip-]{+lstrip+}("=")'
      - 'SshKey.__init__: b).digest()).decode().rstrip("[-=-]{+XX=XX+}")'
  - why: It changes only whether a result is cached, or how many are.
    mutants:
      - 'module: _key_in = lru_cache(maxsize=[-1024-]{+None+})(SshKey)'
      - 'module: _key_in = lru_cache(maxsize=[-1024-]{+1025+})(SshKey)'
  - why: "`parse_approver_key` has already refused a line of fewer than two words."
    mutants:
      - 'parse_ssh_key: ncoded, *_ = [*line.split(), "[--]{+XXXX+}", ""]'
      - 'parse_ssh_key: ed, *_ = [*line.split(), "", "[--]{+XXXX+}"]'

tlog/passkeys.py:
  - why: A key's text is only compared with that of other keys, which changes alike.
    mutants:
      - 'Passkey.text: elf.cose_key).decode().rstrip([-''=''-]{+None+})}"'
      - 'Passkey.text: ncode(self.cose_key).decode().[-rstrip-]{+lstrip+}(''='')}"'
  - why: Neither value is a COSE key.
    mutants:
      - 'parse_passkey: members = [-None-]{+""+}'
