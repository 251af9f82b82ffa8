"""The vendors' samples, as each samples.yaml describes them."""

from pathlib import Path
from typing import NamedTuple

import yaml

FOLDER = Path(__file__).parent


class Sample(NamedTuple):
    vendor: str
    forms: list[list[Path]]
    """Each is a set of files that holds the same calls."""
    origin: str
    """`run` or `constructed`."""
    about: str
    calls: dict[str, int]
    """What took place, by outcome. `approved` counts some of them again."""


class Vendor(NamedTuple):
    name: str
    title: str
    packages: list[str]
    samples: list[Sample]


def load_vendors() -> list[Vendor]:
    return [_vendor(path) for path in sorted(FOLDER.glob("*/samples.yaml"))]


def _vendor(path: Path) -> Vendor:
    described, name = yaml.safe_load(path.read_bytes()), path.parent.name
    samples = [
        Sample(
            name,
            [[path.with_name("samples") / file for file in form] for form in sample["forms"]],
            sample["origin"],
            sample["about"],
            sample["calls"],
        )
        for sample in described["samples"]
    ]
    return Vendor(name, described["title"], described["packages"], samples)
