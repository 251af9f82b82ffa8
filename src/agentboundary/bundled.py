"""Finds the normative files: inside an installed wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent.parent

SCHEMAS = _ROOT / "docs" / "schemas"
SPECIFICATION = _ROOT / "docs" / "spec"
SCENARIOS = _ROOT / "scenarios"
