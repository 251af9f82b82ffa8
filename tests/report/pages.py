"""Makes reports, and reads back what one holds without a browser."""

import json
import re
import zlib
from base64 import b64decode
from io import StringIO

from agentboundary import verify
from agentboundary.report.page import write_page
from agentboundary.report.selection import MOST_RECEIPTS
from agentboundary.report.spool import Spool


class Contents:
    def __init__(self, html):
        self.html = html
        self.data = json.loads(re.search(r'id="contents">(.*?)</script>', html)[1])
        self.summary = self.data["summary"]
        self.claims = {claim["name"]: claim for claim in self.summary["claims"]}
        self.shown = {name for name, claim in self.claims.items() if claim["state"] == "shown"}
        self.rows = [dict(zip(self.data["fields"], cells, strict=True)) for cells in self._unpacked("rows")]
        parts = zip(self.rows, self._unpacked("details"), self._unpacked("arguments"), strict=True)
        for row, details, arguments in parts:
            row |= dict(
                zip(("text", "note", "votes", "file", "line"), details, strict=True), arguments=arguments
            )

    def _unpacked(self, name):
        blocks = re.findall(f'<script type="text/plain" class="{name}">(.*?)</script>', self.html)
        return [value for block in blocks for value in json.loads(zlib.decompress(b64decode(block)))]

    @property
    def everything(self):
        """All that a recipient could get out of the file."""
        return self.html + json.dumps([self.data, self.rows], ensure_ascii=False)

    @property
    def ledger_lines(self):
        return [line for one in self.summary["ledgers"] for part in one["sections"] for line in part["lines"]]

    def findings(self, code=None):
        return [
            one
            for kind in self.summary["findings"]
            if code in (None, kind["code"])
            for one in kind["findings"]
        ]

    def lines_marked(self, *marks):
        return {row["line"] for row in self.rows if row["mark"] in marks}


def contents_of(path):
    return Contents(path.read_text(encoding="utf-8"))


def report_on(
    *paths, with_arguments=False, with_openings=False, most=MOST_RECEIPTS, before_writing=None, **options
):
    """The contents of the page, with the verifier's own `report`."""
    with Spool(with_arguments, with_openings) as spool:
        report = verify(paths, observer=spool, **options)
        if before_writing:
            before_writing()
        write_page(output := StringIO(), report, list(map(str, paths)), spool, most)
    contents = Contents(output.getvalue())
    contents.report = report
    return contents
