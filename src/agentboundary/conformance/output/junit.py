"""JUnit XML, which CI systems show as test results."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from agentboundary.conformance.advice import advice_for
from agentboundary.conformance.runner import ERROR, SKIPPED, Result
from agentboundary.conformance.summary import RunSummary
from agentboundary.text import printable


def junit_xml(summary: RunSummary) -> bytes:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=summary.title, tests=str(len(summary.results)))
    for result in summary.results:
        scenario = result.scenario
        case = SubElement(
            suite,
            "testcase",
            classname=f"{scenario.role}.level-{scenario.level}",
            name=printable(scenario.name),
            time=f"{result.duration_ms / 1000:.3f}",
        )
        if remark := _remark(summary, result):
            tag, *lines = map(printable, remark)
            SubElement(case, tag, message=lines[0]).text = "\n".join(lines)
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suite.set("time", f"{sum(result.duration_ms for result in summary.results) / 1000:.3f}")
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _remark(summary: RunSummary, result: Result) -> list[str]:
    """Returns the tag and lines of the element that explains a result, or nothing for a plain pass."""
    if summary.is_excused(result):
        return ["skipped", "expected failure", *result.failures]
    if summary.passed_unexpectedly(result):
        return ["failure", "listed as an expected failure, but it passed"]
    if result.status == SKIPPED:
        return ["skipped", result.reason]
    if not result.wrong:
        return []
    advice = advice_for(result, summary.options).lines()
    return ["error" if result.status == ERROR else "failure", *result.failures, *advice]
