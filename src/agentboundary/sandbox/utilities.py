"""Helpers for choosing and describing the files of a codebase."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from agentboundary._io.account import login_name
from agentboundary._io.text import decode_text
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.settings import StrPath, as_list
from agentboundary.text import printable

_DEFAULT_IGNORES = (
    *(".git", "__pycache__", "*.pyc", "*.pyo", ".DS_Store", "Thumbs.db", "node_modules", ".venv", "venv"),
    *(".env", "*.egg-info", ".tox", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
)


def parse_ignore_file(path: StrPath) -> list[str]:
    """Returns the patterns in a file like .gitignore, or none if it is missing."""
    if not os.path.isfile(path):
        return []
    lines = decode_text(Path(path).read_bytes(), "surrogateescape").splitlines()
    return [line.strip() for line in lines if line.strip() and not line.startswith("#")]


def walk_directory(
    path: StrPath,
    ignore_patterns: Iterable[str] | None = None,
    include_default_ignores: bool = True,
    max_file_size: int = 50 * 2**20,
) -> Iterator[tuple[str, bytes]]:
    """Yields the relative path and content of each plain file that is not ignored. Follows no link."""
    for name, entry in _files(path, ignore_patterns, include_default_ignores):
        if entry.stat().st_size <= max_file_size:
            yield name, Path(entry).read_bytes()
        else:
            limit = human_readable_size(max_file_size)
            logging.getLogger("agentboundary.sandbox").warning("Skipped %s: over %s", printable(name), limit)


def count_files(path: StrPath, ignore_patterns: Iterable[str] | None = None) -> tuple[int, int]:
    """Returns the number of files that are not ignored, and their size in bytes."""
    sizes = [entry.stat().st_size for _, entry in _files(path, ignore_patterns, True)]
    return len(sizes), sum(sizes)


def human_readable_size(size: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if abs(size) < 1024:
            return f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} TB"


def generate_codebase_name(path: StrPath) -> str:
    return Path(path).resolve().name or "root"


def generate_owner_id() -> str:
    return "user_" + hashlib.sha256(os.fsencode(login_name())).hexdigest()[:8]


def _files(
    path: StrPath, patterns: Iterable[str] | None, defaults: bool
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    root = Path(path)
    if not root.is_dir():
        raise InvalidConfigurationError(f"{printable(str(root))} is not a folder")
    lines = [*parse_ignore_file(root / ".gitignore"), *parse_ignore_file(root / ".sandboxignore")]
    # Later lines win, so a `!` in the repository's files cannot bring back what the caller left out.
    ignored = _compiled([*lines, *(_DEFAULT_IGNORES if defaults else ()), *as_list(patterns)])
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
            name = folder + entry.name
            if entry.is_dir(follow_symlinks=False) and not ignored.match_file(_unicode(f"{name}/")):
                folders.append(f"{name}/")
            elif entry.is_file(follow_symlinks=False) and not ignored.match_file(_unicode(name)):
                yield name, entry


def _compiled(patterns: list[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(map(_unicode, patterns))
    except Exception as error:  # its kind depends on the engine that pathspec finds installed
        raise InvalidConfigurationError(
            f"An ignore pattern cannot be used: {printable(str(error), 200)}"
        ) from None


def _unicode(text: str) -> str:
    """RE2, which pathspec prefers, takes only valid Unicode."""
    return os.fsencode(text).decode(errors="replace")
