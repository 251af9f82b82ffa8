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
  - why: It takes the shortcut less often, or for times on one UTC date only, and the full check gives the same result.
    mutants:
      - 'ReceiptRules.check: if issued != completed [-and-]{+or+} not (issued[:10] == completed'
      - 'ReceiptRules.check: != completed and not (issued[:[-10-]{+11+}] == completed[:10] and issued'
      - 'ReceiptRules.check: ot (issued[:10] == completed[:[-10-]{+11+}] and issued[-1] == completed['
      - 'ReceiptRules.check: == completed[:10] and issued[[---]{+++}1] == completed[-1] == "Z"):'
      - 'ReceiptRules.check: == completed[:10] and issued[-[-1-]{+2+}] == completed[-1] == "Z"):'
      - 'ReceiptRules.check: ] and issued[-1] == completed[[---]{+++}1] == "Z"):'
      - 'ReceiptRules.check: and issued[-1] == completed[-[-1-]{+2+}] == "Z"):'
      - 'ReceiptRules.check: sued[-1] == completed[-1] == "[-Z-]{+XXZXX+}"):'
      - 'ReceiptRules.check: sued[-1] == completed[-1] == "[-Z-]{+z+}"):'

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
  - why: It changes only which line or receipt a finding points to, or what its message says.
    mutants:
      - 'DecisionCheck.report: self._not_run(tally, place, [-receipt["receipt_id"]-]{+None+}, excuse)'
      - 'DecisionCheck.report_no_arguments: self._not_run(tally, place, [-receipt_id-]{+None+}, _NO_ARGUMENTS)'
      - 'DecisionCheck._confirm_in_part: self._not_run(tally, place, [-receipt_id-]{+None+}, arguments.cause)'
  - why: It adds or drops a note that changes no verdict.
    mutants:
      - 'DecisionCheck._confirm_in_part: if [-not-]{++}self._approved:'
  - why: "`return` gives the None that follows the loop."
    mutants:
      - 'route_to: [-break-]{+return+}'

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
      - '_format_double: N" if math.isnan(value) else "[-Infinity-]{+infinity+}" if value > 0 else "-Infinity'
      - '_format_double: N" if math.isnan(value) else "[-Infinity-]{+INFINITY+}" if value > 0 else "-Infinity'
      - '_format_double: ue) else "Infinity" if value >[--]{+=+} 0 else "-Infinity"'
      - '_format_double: e) else "Infinity" if value > [-0-]{+1+} else "-Infinity"'
      - '_format_double: Infinity" if value > 0 else "-[-Infinity-]{+infinity+}"'
      - '_format_double: Infinity" if value > 0 else "-[-Infinity-]{+INFINITY+}"'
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
