"""`python -m adapters` regenerates the comparison of vendors."""

import os
import tempfile
from pathlib import Path

from adapters.matrix import draw_matrix
from adapters.samples import FOLDER, load_vendors
from adapters.tables import overview, vendor_page
from adapters.verdicts import gather_evidence, judge, load_demands


def generated_files(scratch: Path) -> dict[Path, str]:
    demands, results = load_demands(), []
    for vendor in load_vendors():
        evidence = gather_evidence(vendor, scratch)
        results.append((vendor, [judge(demand, evidence) for demand in demands]))
    return {
        **{FOLDER / vendor.name / "results.md": vendor_page(vendor, found) for vendor, found in results},
        FOLDER / "results.md": overview(results),
        FOLDER.parent / "docs/images/vendor-matrix.svg": draw_matrix(results),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = f"{scratch}/config"  # a throwaway signing key
        for path, text in generated_files(Path(scratch)).items():
            path.write_text(text, encoding="utf-8", newline="\n")
            print(path.relative_to(FOLDER.parent))
