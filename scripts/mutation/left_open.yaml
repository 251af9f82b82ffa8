# Mutants that behave otherwise than the code itself, in a way that the specification allows.
# A scenario that killed one would fail a correct implementation. Each reason starts with the requirement that leaves it open.

verifier/decisions.py:
  - why: COND-9. The leniency toward release 0.1.0 is a SHOULD.
    mutants:
      - 'DecisionCheck.confirm: ve_decided(route, capability, [-arguments-]{+None+}, decision) for route in route'
      - 'DecisionCheck.confirm: route, capability, arguments, [-decision-]{+None+}) for route in routes'
      - 'DecisionCheck.confirm: tally.add([-DECISION_BY_EARLIER_RULES-]{+None+}, place, message, receipt_id)'
      - 'DecisionCheck.confirm: tally.add([-DECISION_BY_EARLIER_RULES,-]{++}place, message, receipt_id)'
      - 'DecisionCheck.confirm: .0 decided by earlier rules"] [-+-]{+-+}= 1'
      - 'DecisionCheck.confirm: tally.unchecked[[-4-]{+5+}, self._not_run_prefix + "rele'
      - 'DecisionCheck.confirm: ecked[4, self._not_run_prefix [-+-]{+-+} "release 0.1.0 decided by ear'
      - 'DecisionCheck._confirm_in_part: answers or release_0_1.wrote([-self.ledger_origin-]{+None+}, receipt_id):'

verifier/merge.py:
  - why: KEY-14. An acceptance quotes the words of a verifier's own report, so no scenario can hold one that covers a finding.
    mutants:
      - 'merge_partition: settings.accepted_ids if key [--]{+not+}in receipts), *replays):'
      - 'merge_partition: if row.key [--]{+not+}in settings.accepted_ids:'
      - 'merge_partition: ult(row.key, {})[row.place] = [-row.receipt_hash-]{+None+}'
      - 'merge_partition: tally.hashes.setdefault([-row.key-]{+None+}, {})[row.place] = row.receipt'

verifier/policy_records.py:
  - why: COND-9. The leniency toward release 0.1.0 is a SHOULD.
    mutants:
      - '_stored_policy: y_file(data) or {}, is_stored=[-True-]{+None+})'
      - '_stored_policy: arse_policy_file(data) or {}, [-is_stored=True-]{++})'
      - '_stored_policy: y_file(data) or {}, is_stored=[-True-]{+False+})'

verifier/conclusion.py:
  - why: KEY-14. An acceptance quotes the words of a verifier's own report, so no scenario can hold one that covers a finding.
    mutants:
      - 'conclude: finding._replace(receipt_hash=[-tally.hash_of(finding.receipt_id)-]{+None+}))'
      - 'conclude: ce(receipt_hash=tally.hash_of([-finding.receipt_id-]{+None+})))'
      - 'conclude: open_counts = counts [---]{+++} Counter(finding.code for find'
      - 'conclude: pen_counts = counts - Counter([-finding.code for finding in findings if finding.accepted-]{+None+})'
      - '_located_findings: stated = [-total.tally.hash_of(receipt_id, place)-]{+None+}'
      - '_located_findings: stated = total.tally.hash_of([-receipt_id-]{+None+}, place)'
      - '_located_findings: tal.tally.hash_of(receipt_id, [-place-]{+None+})'
      - '_located_findings: tal.tally.hash_of(receipt_id, [-place-]{++})'

verifier/trust.py:
  - why: KEY-14. An acceptance quotes the words of a verifier's own report, so no scenario can hold one that covers a finding.
    mutants:
      - 'Trust.findings_per_code: return FINDINGS_PER_CODE [-+-]{+-+} len(self.accepted)'
      - 'Trust.accepts: subject = [-subject_of(finding)-]{+None+}'
      - 'Trust.accepts: return any(each.subject [-=-]{+!+}= subject for each in self.acc'

policy/actions.py:
  - why: COND-9. The leniency toward release 0.1.0 is a SHOULD.
    mutants:
      - 'Policy.__init__: [str, Any], is_stored: bool = [-False-]{+True+}) -> None:'
      - 'Policy.__init__: self.condition_error = [-str(error)-]{+None+}'
      - 'make_policy: return Policy(copy, [-is_stored-]{+None+})'
      - 'make_policy: return Policy(copy, [-is_stored-]{++})'

policy/cel/parser.py:
  - why: COND-3. The language definition sets a least depth and length to support, and lets an implementation refuse more.
    mutants:
      - 'module: MAX_DEPTH = [-100-]{+101+}'
      - '_Parser.__init__: self._depth = [-0-]{+1+}'
      - '_Parser.expression: self._depth [-+-]{++}= 1'
      - '_Parser.expression: self._depth [-+-]{+-+}= 1'
      - '_Parser.expression: self._depth [---]{++}= 1'
      - '_Parser.expression: self._depth -= [-1-]{+2+}'
      - '_Parser._binary: self._depth [-+-]{++}= 1'
      - '_Parser._binary: self._depth [-+-]{+-+}= 1'
      - '_Parser._binary: if self._depth >[--]{+=+} MAX_DEPTH:'
      - '_Parser._binary: is_run = [-symbol in ("||", "&&") and node[:2] == ("operator", symbol)-]{+None+}'
      - '_Parser._binary: is_run = symbol in ("[-||-]{+XX||XX+}", "&&") and node[:2] == ("ope'
      - '_Parser._binary: is_run = symbol in ("||", "[-&&-]{+XX&&XX+}") and node[:2] == ("operator"'
      - '_Parser._binary: bol in ("||", "&&") and node[:[-2-]{+3+}] == ("operator", symbol)'
      - '_Parser._binary: "||", "&&") and node[:2] == ("[-operator-]{+XXoperatorXX+}", symbol)'
      - '_Parser._binary: "||", "&&") and node[:2] == ("[-operator-]{+OPERATOR+}", symbol)'
      - '_Parser._binary: perands = (*(node.children if [-is_run-]{+(is_run) and False+} else [node]), self._binary(le'
      - '_Parser._binary: self._depth [---]{++}= 1'
      - '_Parser._binary: self._depth -= [-1-]{+2+}'
      - '_literal: elif len(text) >[--]{+=+} 4096: # more digits than Pyt'
      - '_literal: elif len(text) > [-4096-]{+4097+}: # more digits than Python c'

policy/cel/compiler.py:
  - why: COND-4. Each implementation chooses whether and how to bound the work of an evaluation.
    mutants:
      - 'module: _STEPS_PER_BUILT_VALUE = [-100-]{+101+}'
      - 'nodes: pending = [-[tree]-]{+None+}'
      - '_Compiler.compile: key, steps = str(depth), sum([-1-]{+2+} for part in children[2:] for'
      - '_Compiler.compile: ), sum(1 for part in children[[-2-]{+3+}:] for _ in nodes(part))'
      - '_Compiler.compile: (children[:1])[0], key, steps [-+-]{+-+} 1), body)'
      - '_Compiler.compile: hildren[:1])[0], key, steps + [-1-]{+2+}), body)'
      - '_combine: run.spend([-10-]{+11+})'
      - '_select: run.spend(len(mapping) // 2 [-+-]{+-+} len(names) // CHARACTERS_PER_'
      - '_select: run.spend(len(mapping) /[-/-]{++} 2 + len(names) // CHARACTERS_'
      - '_select: run.spend(len(mapping) // [-2-]{+3+} + len(names) // CHARACTERS_PE'
      - '_select: n(mapping) // 2 + len(names) /[-/-]{++} CHARACTERS_PER_STEP)'
      - '_loop: 8 * len(elements) [-+-]{+-+} sum(len(k) for k in elements'
      - '_loop: 8 [-*-]{+/+} len(elements) + sum(len(k) fo'
      - '_loop: [-8-]{+9+} * len(elements) + sum(len(k)'
      - '_loop: elements if type(k) is str) /[-/-]{++} CHARACTERS_PER_STEP'
      - '_loop: (k) for k in elements if type([-k-]{+None+}) is str) // CHARACTERS_PER_ST'
      - '_macro: for _ in [result] if [-name == "filter"-]{+(name == "filter") and False+} else walk(result):'
      - '_macro: for _ in [result] if [-name == "filter"-]{+(name == "filter") or True+} else walk(result):'
      - '_macro: for _ in [result] if name [-=-]{+!+}= "filter" else walk(result):'
      - '_macro: for _ in [result] if name == "[-filter-]{+XXfilterXX+}" else walk(result):'
      - '_macro: for _ in [result] if name == "[-filter-]{+FILTER+}" else walk(result):'
      - '_macro: if name == "filter" else walk([-result-]{+None+}):'
      - '_Compiler.__init__: self._budget = Evaluation([-{}-]{+None+}) # for the patterns, which a'
      - '_select: names = "[--]{+XX XX+}".join(keys := [key for key in'
  - why: COND-3. The language definition sets a least depth and length to support, and lets an implementation refuse more.
    mutants:
      - 'compile_tree: ompiler().compile(tree, keys, [-0-]{+1+})'
      - '_Compiler.compile: if depth >[--]{+=+} MAX_DEPTH:'
      - '_Compiler.compile: elf.compile(part, keys, depth [-+-]{+-+} 1) for part in parts]'
      - '_Compiler.compile: f.compile(part, keys, depth + [-1-]{+2+}) for part in parts]'
  - why: COND-6. A policy with a bad RE2 pattern may be refused when it is loaded, or fail when it is evaluated.
    mutants:
      - '_Compiler.compile: if value == "[-matches-]{+XXmatchesXX+}" and children[1].kind == "lit'
      - '_Compiler.compile: if value == "[-matches-]{+MATCHES+}" and children[1].kind == "lit'
      - '_Compiler.compile: hes" and children[1].kind == "[-literal-]{+XXliteralXX+}" and type(children[1].value)'
      - '_Compiler.compile: hes" and children[1].kind == "[-literal-]{+LITERAL+}" and type(children[1].value)'
      - '_Compiler.compile: 1].kind == "literal" and type([-children[1].value-]{+None+}) is str:'
      - '_Compiler.compile: nd type(children[1].value) is [--]{+not+}str:'

policy/cel/functions.py:
  - why: COND-4. Each implementation chooses whether and how to bound the work of an evaluation.
    mutants:
      - 'module: _REGEX_BYTES = 2**[-21-]{+22+}'
      - '_define_pure: lable[..., Any], steps: int = [-0-]{+1+}'
      - '_define_pure: characters = [-0-]{+1+}'
      - '_define_pure: characters [-+-]{++}= len(operands[index])'
      - '_define_pure: characters [-+-]{+-+}= len(operands[index])'
      - '_define_pure: evaluation.spend(steps [-+-]{+-+} characters // CHARACTERS_PER_'
      - '_define_pure: ion.spend(steps + characters /[-/-]{++} CHARACTERS_PER_STEP)'
      - '_define_pure: inds, name, types, metered if [-texts or steps-]{+(texts or steps) and False+} else lambda _, *operands: fun'
      - '_define_pure: inds, name, types, metered if [-texts or steps-]{+(texts or steps) or True+} else lambda _, *operands: fun'
      - '_define_pure: name, types, metered if texts [-or-]{+and+} steps else lambda _, *operand'
      - '_concatenate: pend((len(left) + len(right)) [-*-]{+/+} (8 if type(left) is list else'
      - '_concatenate: evaluation.spend((len(left) [-+-]{+-+} len(right)) * (8 if type(left'
      - '_concatenate: n(left) + len(right)) * (8 if [-type(left) is list-]{+(type(left) is list) and False+} else 1))'
      - '_concatenate: n(left) + len(right)) * (8 if [-type(left) is list-]{+(type(left) is list) or True+} else 1))'
      - '_concatenate: d((len(left) + len(right)) * ([-8-]{+9+} if type(left) is list else 1)'
      - '_concatenate: t) + len(right)) * (8 if type([-left-]{+None+}) is list else 1))'
      - '_concatenate: right)) * (8 if type(left) is [--]{+not+}list else 1))'
      - '_concatenate: (8 if type(left) is list else [-1-]{+2+}))'
      - '_list_contains: ements) * (16 + len(wanted)) /[-/-]{++} CHARACTERS_PER_STEP)'
      - '_list_contains: valuation.spend(len(elements) [-*-]{+/+} (16 + len(wanted)) // CHARACT'
      - '_list_contains: ion.spend(len(elements) * (16 [-+-]{+-+} len(wanted)) // CHARACTERS_PE'
      - '_list_contains: uation.spend(len(elements) * ([-16-]{+17+} + len(wanted)) // CHARACTERS_'
      - '_list_contains: if type([-wanted-]{+None+}) is str:'
      - '_list_contains: evaluation.spend(4 [-*-]{+/+} len(elements))'
      - '_list_contains: evaluation.spend([-4-]{+5+} * len(elements))'
      - '_compile_regex: re2.compile(pattern.encode(), [-options-]{+None+})'
      - '_compile_regex: re2.compile(pattern.encode(), [-options-]{++})'
      - 'regex: evaluation.spend(10 [-*-]{+/+} len(pattern))'
      - 'regex: evaluation.spend([-10-]{+11+} * len(pattern))'
      - 'regex: evaluation.spend([-_REGEX_BYTES // 16-]{+None+})'
      - 'regex: valuation.spend(_REGEX_BYTES /[-/-]{++} 16)'
      - 'regex: luation.spend(_REGEX_BYTES // [-16-]{+17+})'
      - 'search: evaluation.spend(20 [-+-]{+-+} len(text) * (compiled.program'
      - 'search: evaluation.spend([-20-]{+21+} + len(text) * (compiled.progr'
      - 'search: (compiled.programsize + 10) /[-/-]{++} 100)'
      - 'search: aluation.spend(20 + len(text) [-*-]{+/+} (compiled.programsize + 10) /'
      - 'search: text) * (compiled.programsize [-+-]{+-+} 10) // 100)'
      - 'search: xt) * (compiled.programsize + [-10-]{+11+}) // 100)'
      - 'search: compiled.programsize + 10) // [-100-]{+101+})'
      - '_define_conversions: ion", name, (kind,), convert, [-steps=20-]{++})'
      - '_define_conversions: name, (kind,), convert, steps=[-20-]{+21+})'
      - '_define_time_fields: (calendar_field, name), steps=[-20-]{+None+})'
      - '_define_time_fields: artial(calendar_field, name), [-steps=20-]{++})'
      - '_define_time_fields: (calendar_field, name), steps=[-20-]{+21+})'
      - '_define_time_fields: artial(calendar_field, name), [-steps=20-]{++}) (2)'
      - '_define_time_fields: (calendar_field, name), steps=[-20-]{+21+}) (2)'
      - '_compile_regex: ure, options.max_mem = False, [-True-]{+False+}, _REGEX_BYTES'

policy/cel/times.py:
  - why: COND-3. The language definition sets a least depth and length to support, and lets an implementation refuse more.
    mutants:
      - 'parse_duration: "0" and (not 0 < len(terms) <[-=-]{++} 100 or re.sub(_TERM, "", term'
      - 'parse_duration: 0" and (not 0 < len(terms) <= [-100-]{+101+} or re.sub(_TERM, "", terms)):'

policy/cel/values.py:
  - why: COND-4. Each implementation chooses whether and how to bound the work of an evaluation.
    mutants:
      - 'module: MAX_STEPS = [-5_000_000-]{+5000001+}'
      - 'module: CHARACTERS_PER_STEP = [-64-]{+65+}'
      - 'Evaluation.__init__: self._is_extended = [-False-]{+True+}'
      - 'Evaluation.spend: self._steps [---]{++}= steps'
      - 'Evaluation.spend: self._steps [---]{+++}= steps'
      - 'Evaluation.spend: if self._steps <[--]{+=+} 0:'
      - 'Evaluation.spend: if self._steps < [-0-]{+1+}:'
      - 'Evaluation.spend: self._is_extended = [-True-]{+None+}'
      - 'Evaluation.spend: self._is_extended = [-True-]{+False+}'
      - 'Evaluation.spend: inputs = [-[value for name, value in self.variables.items() if name.sta-]{+None+}'
      - 'Evaluation.spend: es.items() if name.startswith([-"."-]{+None+})]'
      - 'Evaluation.spend: s.items() if name.startswith("[-.-]{+XX.XX+}")]'
      - 'Evaluation.spend: self.spend([--2 * sum(len(part) + 1 if type(part) is str else 1 for part -]{+None+})'
      - 'Evaluation.spend: self.spend(-2 [-*-]{+/+} sum(len(part) + 1 if type(par'
      - 'Evaluation.spend: self.spend([---]{+++}2 * sum(len(part) + 1 if type('
      - 'Evaluation.spend: self.spend(-[-2-]{+3+} * sum(len(part) + 1 if type(p'
      - 'Evaluation.spend: self.spend(-2 * sum([-len(part) + 1 if type(part) is str else 1 for part in walk(i-]{+None+}))'
      - 'Evaluation.spend: end(-2 * sum(len(part) + 1 if [-type(part) is str-]{+(type(part) is str) and False+} else 1 for part in walk(input'
      - 'Evaluation.spend: end(-2 * sum(len(part) + 1 if [-type(part) is str-]{+(type(part) is str) or True+} else 1 for part in walk(input'
      - 'Evaluation.spend: self.spend(-2 * sum(len(part) [-+-]{+-+} 1 if type(part) is str else 1'
      - 'Evaluation.spend: lf.spend(-2 * sum(len(part) + [-1-]{+2+} if type(part) is str else 1 f'
      - 'Evaluation.spend: 2 * sum(len(part) + 1 if type([-part-]{+None+}) is str else 1 for part in wa'
      - 'Evaluation.spend: en(part) + 1 if type(part) is [--]{+not+}str else 1 for part in walk(in'
      - 'Evaluation.spend: + 1 if type(part) is str else [-1-]{+2+} for part in walk(inputs)))'
      - 'Evaluation.spend: s str else 1 for part in walk([-inputs-]{+None+})))'
      - 'equal: evaluation.spend([-4-]{+5+} * len(left))'
      - 'equal: if (kind is str [-or-]{+and+} kind is bytes) and len(left)'
      - 'equal: kind is bytes) and len(left) >[--]{+=+} CHARACTERS_PER_STEP and len(l'
      - 'equal: ACTERS_PER_STEP and len(left) [-=-]{+!+}= len(right):'
      - 'equal: evaluation.spend(len(left) /[-/-]{++} CHARACTERS_PER_STEP)'
  - why: COND-3. It fixes the order of a map's keys only for strings.
    mutants:
      - 'sorted_keys: key=lambda key: (type(key) is [--]{+not+}str, type(key) is not bool, ke'
      - 'sorted_keys: key: (type(key) is str, type([-key-]{+None+}) is not bool, key))'
      - 'sorted_keys: ype(key) is str, type(key) is [-not-]{++}bool, key))'

tlog/notes.py:
  - why: LED-7. A verifier MAY undo line ends and stray white space, and need not.
    mutants:
      - 'normalize_pasted: if data.count(b"\n") [-+-]{+-+} data.count(b"\r") > MAX_NOTE_'
      - 'normalize_pasted: if data.count(b"[-\n-]{+XX\nXX+}") + data.count(b"\r") > MAX_N'
      - 'normalize_pasted: a.count(b"\n") + data.count(b"[-\r-]{+XX\rXX+}") > MAX_NOTE_BYTES:'
      - 'normalize_pasted: t(b"\n") + data.count(b"\r") >[--]{+=+} MAX_NOTE_BYTES:'
      - 'normalize_pasted: return b"".join(line.[-rstrip-]{+lstrip+}() + b"\n" for line in lines)'
