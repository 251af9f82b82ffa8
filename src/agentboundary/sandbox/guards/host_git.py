"""Finds the project's files that git on the host would run or obey. It runs no git.

Every value that a setting has in any file counts, whatever outranks it and whatever condition its include has.
"""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agentboundary._io.folder import ancestors
from agentboundary.locations import config_directory
from agentboundary.sandbox.guards.decision import controls_git

_MAX_DEPTH, _MAX_FOLDERS = 3, 200  # of the search for nested repositories
_MAX_FILES = 100  # of settings, for one repository
_NOT_SEARCHED = ("node_modules", "venv", "__pycache__", "target")
_SECTION_OR_SETTING = re.compile(
    r'\[(?P<section>[\w-]++)(?:[^]["\\\n]|"(?:\\.|[^"\\\n])*")*\]|[#;].*'
    r'|(?<![\w-])(?P<key>[\w-]++)[ \t]*=(?P<value>(?:"(?:\\\r?\n|\\.|[^"\\\n])*"|\\\r?\n|\\.|[^"#;\\\n])*)'
)
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]+|\\.)*+)\"""", re.DOTALL)
# Before Python 3.11.5, a possessive group kept what a failed round had matched, unless it ends with `|(?!)`.
_WORD = re.compile(rf"""(?:[^ \t\r\n'"\\]+|{_QUOTED.pattern}|(?!))++""", re.DOTALL)
_WORDS = re.compile(rf"(?:[ \t\r\n]+|{_WORD.pattern}|(?!))*+", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "\n": "", "\r\n": ""}
# The settings whose command git runs without being asked for it by name.
_COMMANDS = re.compile(
    r"core\.(fsmonitor|editor|pager|sshcommand|askpass|gitproxy|alternaterefscommand)|sequence\.editor|pager\..*"
    r"|filter\.(clean|smudge|process)|diff\.(external|command|textconv)|merge\.driver|(diff|merge)tool\.cmd"
    r"|credential\.helper|gpg\.program|interactive\.difffilter|hook\.command"
)
_SCRIPT = re.compile(r".*/|.*\.(sh|bash|zsh|py|js|mjs|cjs|ts|pl|rb)\Z")
_HOOKS = (
    "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg "
    "post-commit pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite "
    "sendemail-validate post-index-change pre-receive update proc-receive post-receive post-update push-to-checkout"
)


def files_git_runs(source: Path, paths: Iterable[str] = ()) -> list[str]:
    """Returns the hooks, programs and included settings that lie among the project's own files.

    It asks the repositories around the workspace, those near its top, and any that holds one of `paths`.
    """
    folders = {folder for path in paths for folder in ancestors(path)}.union(_near_top(source))
    tops = [*source.parents, *(source / folder for folder in folders)]
    tops = [top for top in tops if top == source or os.path.lexists(f"{top}/.git")]
    found = inside_folder(source, (path for top in tops for path in _named_by(top, source)))
    return sorted(path for path in found if not controls_git(path))


def inside_folder(root: Path, paths: Iterable[Path]) -> set[str]:
    """Returns where these paths lead below `root`, and each link there on the way, which could be repointed."""
    steps, found = set(), set()
    for step in map(str, paths):
        found.add(os.path.realpath(step))
        while step not in steps:
            steps.add(step)
            step = os.path.dirname(step)
    for above, name in map(os.path.split, filter(os.path.islink, steps)):
        found.add(os.path.join(os.path.realpath(above), name))
    start = os.path.join(root, "")
    return {path.removeprefix(start) for path in found if path.startswith(start) and path != start}


def _named_by(top: Path, source: Path) -> Iterator[Path]:
    own = (
        top / read_start(top / ".git").strip().removeprefix("gitdir: ")
        if os.path.isfile(top / ".git")
        else top / ".git"
    )
    common = own / read_start(own / "commondir").strip()
    user = [Path.home() / ".gitconfig", config_directory().parent / "git/config", Path("/etc/gitconfig")]
    user += [
        Path(os.environ[name]) for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM") if os.environ.get(name)
    ]
    files, hook_folders = [common / "config", own / "config.worktree", *user], [common / "hooks"]
    for file in files:
        yield file
        for key, value in _settings(read_start(file)):
            if key in ("include.path", "includeif.path"):
                included = file.parent / os.path.expanduser(value)
                files += [included] if included not in files and len(files) < _MAX_FILES else []
            elif key == "core.hookspath":
                hook_folders.append(top / os.path.expanduser(value))
            elif _COMMANDS.fullmatch(key):
                yield from programs_in(value, top)
            elif key.startswith("alias."):
                yield from filter(_may_be_run, programs_in(value, top))
    # husky points git at .husky/_, whose scripts run those one folder up.
    for folder in (*hook_folders, *(folder.parent for folder in hook_folders if folder.name == "_")):
        holds_project = _real(folder) in (source, top)
        yield from [folder / name for name in _HOOKS.split()] if holds_project else [folder]
        with suppress(OSError):
            yield from [] if holds_project else [hook for hook in folder.iterdir() if hook.is_symlink()]


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Yields each `section.key`, without its subsection, and its value."""
    section = ""
    for found in _SECTION_OR_SETTING.finditer(text):
        section = found["section"] or section
        if found["key"]:
            value = re.sub(r'"|\\(\r\n|.)', _unescaped, found["value"].strip(), flags=re.DOTALL)
            yield from [(f"{section}.{found['key']}".lower(), value)] if value else []


def _unescaped(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[1], found[1]) if found[1] else ""


def programs_in(command: str, top: Path) -> Iterator[Path]:
    """Yields the words of a command that name a file, or look like a script that is not there yet."""
    command = re.sub(r"\$\(git rev-parse --show-toplevel\)|\$\{?PWD\}?", ".", command.removeprefix("!"))
    words = [command, *_shell_words(command)] if _WORDS.fullmatch(command) else command.split()
    words += re.findall(r"""[^\s;&|()<>`'"=]+""", command)  # as in `sh -c 'a&&./b c'`
    for word in words:
        path = top / os.path.expanduser(word.rstrip(";"))
        if os.path.isfile(path) or (_SCRIPT.match(word) and not os.path.isdir(path)):
            yield path


def _shell_words(command: str) -> list[str]:
    """Splits as `shlex.split` does, which takes quadratic time on one long word."""
    return [_QUOTED.sub(_unquoted, word[0]) for word in _WORD.finditer(command)]


def _unquoted(found: re.Match[str]) -> str:
    escaped, single, double = found.groups("")
    return escaped + single + re.sub(r'\\(["\\])', r"\1", double)


def _may_be_run(path: Path) -> bool:
    """An alias often names files that it only reads or edits, such as a changelog."""
    is_executable = os.path.isfile(path) and os.access(path, os.X_OK)
    return is_executable or not path.suffix or bool(_SCRIPT.match(path.name))


def _near_top(source: Path) -> Iterator[str]:
    waiting = deque([("", 0)])
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            return
        path, depth = waiting.popleft()
        if not path or os.path.lexists(f"{source}/{path}.git"):
            yield path
        if depth < _MAX_DEPTH and len(waiting) < _MAX_FOLDERS:
            with suppress(OSError), os.scandir(f"{source}/{path}") as entries:
                names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
                waiting += (
                    (f"{path}{n}/", depth + 1) for n in names if n[0] != "." and n not in _NOT_SEARCHED
                )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def read_start(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsdecode(file.read(1 << 20)).replace("\0", "")
    return ""
