"""Chooses the host's git settings that a sandbox gets. They are named one by one, since any other may be a token."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from agentboundary._io.files import PUBLIC
from agentboundary._io.folder import Folder
from agentboundary.locations import config_directory
from agentboundary.sandbox.git.host import GitSettings, HostRepository, read_settings
from agentboundary.sandbox.git.runner import Git, GitError

_IDENTITY = re.compile(r"user\.(name|email)|init\.defaultbranch")
_COPIED = re.compile(
    r"core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|safecrlf|whitespace|quotepath)"
    r"|core\.(trustctime|checkstat)|status\.showuntrackedfiles|pull\.(rebase|ff)|push\.(default|autosetupremote)"
    r"|branch\..+\.(merge|rebase)|remote\..+\.(fetch|tagopt|promisor|partialclonefilter)"
    r"|submodule\.(.+\.)?(active|ignore)|extensions\.partialclone|lfs\.repositoryformatversion"
    # Without its program, a required filter makes git refuse a file that the host would have encrypted.
    rf"|filter\..+\.required|{_IDENTITY.pattern}"
)
_ADDRESS = re.compile(r"(remote|submodule)\..+\.url|branch\..+\.remote")
_USER_IN_URL = re.compile(r"(?<=://).*@", re.DOTALL)
_LFS = [
    ("clean", "git-lfs clean -- %f"),
    ("smudge", "git-lfs smudge -- %f"),
    ("process", "git-lfs filter-process"),
]


def folder_settings(host: HostRepository) -> str:
    """Returns the text of a new git folder's config."""
    record, given = host.record, dict(host.settings)
    chosen = [
        ("core.repositoryformatversion", str(int(record.object_format != "sha1" or bool(host.promised))))
    ]
    chosen += [("core.bare", "false"), ("core.logallrefupdates", "true"), ("gc.auto", "0")]
    chosen += [("extensions.objectformat", record.object_format)] * (record.object_format != "sha1")
    # A file that can be seen but not read is there, and still must not be compared.
    chosen += [("sparse.expectfilesoutsideofpatterns", "true")]
    for key, value in host.settings:
        if "://" in key:  # a remote may be named by its address
            continue
        if _ADDRESS.fullmatch(key):
            chosen.append((key, without_credentials(value)))
        elif _COPIED.fullmatch(key):
            chosen.append((key, value))
    if (hooks := given.get("core.hookspath")) and not hooks.startswith(("/", "~")):
        chosen.append(("core.hookspath", hooks))
    if "filter.lfs.clean" in given:
        chosen += [(f"filter.lfs.{name}", command) for name, command in _LFS]
    return _text(chosen)


def without_credentials(url: str) -> str:
    """Removes the user, password and query. An SSH address keeps its user, which is no secret."""
    if "::" in url.partition("/")[0]:  # a helper's own syntax, which could hold anything
        return url.partition("::")[0] + "::"
    if "://" not in url:
        return re.sub(r"\A[^/]*:[^/]*@", "", url)
    if re.match(r"ssh://[\w.-]+@[^@?#]*\Z", url):
        return url
    return re.split("[?#]", _USER_IN_URL.sub("", url))[0]


def ignored_everywhere(host: HostRepository) -> str:
    """Returns the patterns that the user ignores in every repository."""
    named = dict(host.settings).get("core.excludesfile")
    file = Path(os.path.expanduser(named)) if named else config_directory().parent / "git/ignore"
    # A repository's own setting could name any file of the host, so only a usual name is followed.
    with suppress(OSError):
        if host.is_own and re.search("ignore|exclude", file.name) and file.is_file():
            return os.fsdecode(file.read_bytes())
    return ""


def give_identity(home: Path) -> None:
    """Makes the user's name and address the default in a new sandbox's home, for repositories made inside."""
    files = [Path.home() / ".gitconfig", config_directory().parent / "git/config"]
    versions = []
    for file in (*files, *map(Path, filter(None, [os.environ.get("GIT_CONFIG_GLOBAL")]))):
        with suppress(OSError):
            versions.append((file, os.stat(file).st_ctime_ns))
    if versions and (text := _identity(*versions)):
        # A home that outlasts its sandbox may have a link or a folder of that name.
        with (
            Folder.at(home) as folder,
            suppress(IsADirectoryError, PermissionError),
            open(folder.create(".gitconfig", PUBLIC), "wb") as config,
        ):
            config.write(os.fsencode(text))


@lru_cache(maxsize=1)
def _identity(*_versions: object) -> str:
    with suppress(GitError):
        settings = read_settings(Git(Path(os.devnull), confined=False, as_user=True, seconds=5))
        return _text([(key, value) for key, value in settings if _IDENTITY.fullmatch(key)])
    return ""


def _text(settings: GitSettings) -> str:
    parts, last = [], None
    for key, value in settings:
        section, _, name = key.rpartition(".")
        if section != last:
            kind, _, subsection = (last := section).partition(".")
            parts.append(f"[{kind} {_quoted(subsection)}]\n" if subsection else f"[{kind}]\n")
        parts.append(f"\t{name} = {_quoted(value)}\n")
    return "".join(parts)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'
