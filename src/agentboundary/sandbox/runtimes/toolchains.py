"""Finds the host folders that the caller's programs need, and no others."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from agentboundary.ledger.layout import CHECKPOINT, MANIFEST, RECEIPTS, holds_ledger

TOOLS = ("python", "python3", "node", "git", "npm", "npx", "uv")
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")

# An installation is mounted by its parts, because its top and its etc/ may hold tokens (.condarc, npmrc).
_INSTALLATION_SIGNS = ("pyvenv.cfg", "lib/python3*/os.py", "include/node", "libexec/git-core")
_INSTALLATION = ("bin", "lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg")
_MARKERS = (".gitignore", ".lock", "CACHEDIR.TAG")  # what venv and uv put beside those
_SHARED_PREFIX = ("lib/python3*", "lib/libpython3*", "libexec/git-core", "share/git-core")
_VERSION_MANAGER = ("shims", "bin", "lib", "libexec", "versions", "version", "installs", "plugins", "*env.d")
_HOMEBREW = ("Cellar", "opt", "lib")
_LEDGER_SIGNS = (RECEIPTS, CHECKPOINT, MANIFEST)
_MAX_LINKS = 40


class HostView:
    """Real paths to mount read-only, and the symbolic links that lead to them."""

    def __init__(self, source: Path, protected: Sequence[Path]) -> None:
        self.mounts: list[Path] = []
        self.links: dict[Path, str] = {}
        self._source = source
        self._off_limits = (source, *protected)
        self._added: set[Path] = set()

    def shows(self, path: Path) -> bool:
        return within(path, self.mounts)

    def add(self, path: Path) -> None:
        if path in self._added:  # programs share their installations
            return
        self._added.add(path)
        real, links = follow(path)
        if not links and self.shows(real):
            return
        if not real.exists() or within(real, self._off_limits) or is_in_ledger(real):
            return
        self._add_links(links)
        if not self.shows(real):
            self.mounts = [*(mount for mount in self.mounts if not within(mount, [real])), real]

    def add_program(self, program: Path, depth: int = 0) -> None:
        real, links = follow(program)
        if not (real.is_file() and os.access(real, os.X_OK)):
            return
        # Links in the workspace are untrusted: they may select an installation, but no other file.
        trusted = not depth and not any(within(link, [self._source]) for link in links)
        folder = follow(program.parent)[0]
        if depth < 2 and (base := _base_python(folder.parent / "pyvenv.cfg")):
            self.add_program(base, depth + 1)
        if not within(folder, self._off_limits) and not self.shows(folder) and (trusted or not depth):
            self._add_installation(folder)
        if self.shows(real) or self._add_installation(real.parent):
            self._add_links(links)
        elif trusted:
            package = re.match(r".*?/node_modules/(@[^/]+/)?[^/]+", str(real))
            self.add(Path(package[0]) if package else real)
            self._add_links(links)

    def search_path(self, entries: Iterable[str], workspace: str) -> str:
        """Builds PATH from the entries that exist inside, then the usual ones."""
        kept = []
        holders = {path.parent for path in (*self.mounts, *self.links)}
        for entry in filter(os.path.isabs, entries):
            real, links = follow(Path(entry))
            if within(real, [self._source]):
                kept.append(str(workspace / real.relative_to(self._source)))
            elif self.shows(real) or real in holders:
                self._add_links(links)
                kept.append(entry)
        return ":".join(dict.fromkeys((*kept, *SYSTEM_PATH)))

    def _add_links(self, links: dict[Path, str]) -> None:
        self.links |= {link: target for link, target in links.items() if not within(link, self._off_limits)}

    def _add_installation(self, folder: Path) -> bool:
        """Mounts the installation whose programs are in `folder`, if it is one."""
        prefix = folder.parent
        parts: Sequence[str]
        if "Cellar" in folder.parts:
            prefix, parts = Path(*folder.parts[: folder.parts.index("Cellar")]), _HOMEBREW
        elif folder.name == "shims" and any((prefix / name).is_dir() for name in ("versions", "installs")):
            parts = _VERSION_MANAGER
        elif folder.name == "bin" and any(any(prefix.glob(sign)) for sign in _INSTALLATION_SIGNS):
            shared = within(Path.home().resolve(), [prefix]) or prefix.name == ".local"
            parts = _SHARED_PREFIX if shared else _INSTALLATION
        else:
            return False
        if not within(prefix, self._off_limits):
            found = [path for part in parts for path in prefix.glob(part)]
            # Each mount adds to the time that every command takes to start.
            whole = parts is _INSTALLATION and set(os.listdir(prefix)) <= {*parts, *_MARKERS}
            for path in [prefix, *found] if whole else found:
                self.add(path)
        return parts is not _SHARED_PREFIX


def find_programs(names: Iterable[str], source: Path) -> list[Path]:
    """Finds names on the caller's PATH, and relative paths in the codebase."""
    found = (shutil.which(source / name if "/" in name else name) for name in dict.fromkeys(names))
    return [Path(program) for program in found if program and os.path.isabs(program)]


def within(path: Path, folders: Iterable[Path]) -> bool:
    return f"{path}/".startswith(tuple([str(folder).rstrip("/") + "/" for folder in folders]))


def is_in_ledger(path: Path) -> bool:
    """Whether this is a ledger, or one of the files and folders that a ledger has."""
    above = os.path.dirname(path)
    return any(
        holds_ledger(folder)
        for folder in {str(path), above, os.path.dirname(above)} - {"/"}
        # Nearly no folder has any of these files, and `access` says so quickly.
        if any(os.access(f"{folder}/{name}", os.F_OK, follow_symlinks=False) for name in _LEDGER_SIGNS)
    )


def follow(path: Path) -> tuple[Path, dict[Path, str]]:
    """Resolves the path, and lists each link on the way."""
    links: dict[Path, str] = {}
    real, rest = "/", list(reversed(path.parts))
    hops = 0
    while rest and hops < _MAX_LINKS:
        step = os.path.normpath(os.path.join(real, rest.pop()))
        try:
            target = os.readlink(step)
        except OSError:
            real = step
        else:
            hops += 1
            links[Path(step)] = target
            rest += reversed(Path(target).parts)
    return Path(os.devnull if rest else real), links


def _base_python(configuration: Path) -> Path | None:
    """Finds the base interpreter of a virtual environment."""
    if not configuration.is_file():
        return None
    with configuration.open("rb") as file:
        home = re.search(rb"(?m)^home *= *(/[^\r\n\0]*)", file.read(65536))
    return Path(os.fsdecode(home[1].strip()), "python3") if home else None
