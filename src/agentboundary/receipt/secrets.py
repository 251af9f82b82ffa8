"""Recognises passwords, tokens and keys by their usual names and shapes.

Each pattern has cues, pieces of lower-case text without which it cannot match. Most arguments hold none, and
then no pattern is compiled or run. Every pattern takes time linear in the text, and none limits the length of a
secret: a scan stops at a character that the next scan needs in order to start.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple

Span = tuple[int, int]

MASK = "[secret]"

_PASSWORD, _TOKEN, _BUNDLE = "password", "token", "bundle"
_NAMES = {
    **dict.fromkeys(("password", "passwd", "passphrase", "passcode", "pwd", "pass"), _PASSWORD),
    **dict.fromkeys(("secret", "token", "key", "auth", "authorization", "bearer", "jwt", "cookie"), _TOKEN),
    **dict.fromkeys(("passwords", "secrets", "credential", "credentials", "cookies"), _BUNDLE),
}
# A key or a "pass" is a secret only after one of these words, and a token unless it is after one of the last.
_KEYS = (
    "access account admin api app auth client consumer deploy encryption hmac license master priv private role "
    "secret session shared signing ssh subscription"
)
_PASSES = "admin auth database db ftp mail mysql pg proxy redis root smtp ssh user"
_NO_TOKENS = (
    "after base before bos cancel cancellation change client cls continuation continue cursor delta end eos "
    "first from idempotency in input last marker mask max min next out output pad page pagination paging per "
    "prev previous progress quote resume sep start stop sync to unk"
)
_NAME_CUES = ("pass", "pwd", "secret", "token", "key", "auth", "bearer", "jwt", "cookie", "credential")
_PLACEHOLDER = (
    r"(?s)\$[A-Z_][A-Z0-9_]*|\$\{.*\}|\$\(.*\)|\{\{.*\}\}|\{\w+\}|<[\w -]+>|%\w+%|%s|[*.…•]+|x{3,}|X{3,}"
    r"|(?i:\[?redacted\]?|\[secret\]|true|false|null|none|nil|undefined)"
)
_NO_CREDENTIALS = "basic bearer default include oauth oauth2 omit optional required same-origin string token"


class _Shape(NamedTuple):
    cues: tuple[str, ...]
    pattern: str
    """The secret is the last group that matched, or else the whole match."""
    accepts: Callable[[re.Match[str]], object] | None = None
    program: str | None = None
    """If given, the pattern counts only in a command line of this program."""


def _token(cues: str, pattern: str) -> _Shape:
    """A provider's token. One may follow an escape such as \\n, in JSON within a string."""
    return _Shape(tuple(cues.split()), rf"(?:(?<![\w-])|(?<=\\[nt]))(?:{pattern})", _is_random)


def _is_random(match: re.Match[str]) -> bool:
    """Tells a token from a name such as sk-learn-model-selection-guide."""
    return not re.fullmatch(r"[a-z]{1,15}(?:[-_][a-z]{1,15})+", match[0])


def _is_assigned_secret(match: re.Match[str]) -> bool:
    """Tells `password=hunter2` from code such as `password = read_password()`."""
    name, sign, value = match["name"], match["sign"], match[match.lastindex or 0]
    if not is_secret(name, value) or "$(" in value or "`" in value:
        return False
    if (
        value.lower() == name.lower() or match.string[match.start() - 1 : match.start()] + sign == "::"
    ):  # as in an ARN
        return False
    if match["bare"] is None:
        return bool(sign.strip() or name.startswith("--")) and not value.startswith((",", " "))
    after = match.string[match.end("bare") : match.end("bare") + 1]
    if after in ("(", "[", "{") or value.startswith(("$", "-", "=", ":", "/", "~/", "./")):
        return False
    if not sign.strip():
        is_option = name.startswith("--") and not name.startswith(("--no-", "--with-", "--ask-"))
        return is_option or (
            len(value) >= 8 and name.lower() in ("aws_secret_access_key", "aws_session_token")
        )
    if len(value) == _JUDGED_LENGTH:
        return True
    is_word = re.fullmatch(r"[A-Za-z_.]+|[A-Za-z_]\w*(?:\.\w+)+", value) is not None
    if sign == "=":
        return not (is_word and (after in (",", ")") or value.lower().endswith(name.lower())))
    if not is_word:
        return len(value) >= 6
    is_setting = sign == ": " and after in ("", "\n", "\r") and value.isalpha() and value.islower()
    return is_setting and len(value) >= 6 and _kind_of(name) == _PASSWORD


# Before Python 3.11.5, a possessive group kept what a failed round had matched, unless it ends with `|(?!)`.
_QUOTED = (
    r'"((?:[^"\\\n]++|\\.|(?!))++)"'
    r'|\\?"((?:[^"\\\n]++|\\[^"\n]|(?!))++)\\?"'  # as in JSON within a string
    r"|'([^'\n]++)'"
)
_BARE = r"""[^\s"'`\\;,|&<>()\[\]{}]"""
# An unquoted value can hold further assignments. Judging only its start keeps them from being read over and over.
_JUDGED_LENGTH = 256
_WORD = rf"""(?:{_QUOTED}|([^\s"'`;|&<>()]++))"""
_REST_OF_COMMAND = r"""(?:(?:(?<=[\s=])|(?<=\s-\w))(?:\\?"[^"\n]*+"|'[^'\n]*+')|[^\n|;&]|(?<=\\)\n|(?!))*+"""

_SHAPES = (
    _token("sk-", r"sk-[\w-]{20,}"),
    _token("k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    _token("glpat-", r"glpat-[\w-]{20,}(?:\.[\w-]+)*"),
    _token("xox xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _token("akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _token("aiza ya29. gocspx-", r"AIza[\w-]{35,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}"),
    _token("npm_ pypi-ag hf_ gsk_ xai-", r"(?:npm_|hf_|gsk_|xai-)[A-Za-z0-9]{30,}|pypi-Ag[\w-]{40,}"),
    _token("lsv2_ dop_v1_ shpat_ dckr_pat_", r"(?:lsv2_(?:pt|sk)|dop_v1|shpat|dckr_pat)_[\w-]{24,}"),
    _token("sg. hvs. age-secret-key-", r"SG\.[\w-]{20,}\.[\w-]{20,}|hvs\.[\w-]{24,}|AGE-SECRET-KEY-1\w{50,}"),
    _token("private+key+", r"PRIVATE\+KEY\+[^\s+]++\+[0-9a-f]{8}\+[A-Za-z0-9+/=]+"),
    _token("eyj", r"eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]++){0,2}"),
    _Shape(
        ("private key",),
        # Only base64 and headers count as the key, so that a command cannot be hidden behind the first line.
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])*+"
        r"((?:(?:\s|\\[nr])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.()-]{1,80}+|[A-Za-z0-9+/=]{16,}+"
        r"|[A-Za-z0-9+/=]++(?=(?:\s|\\[nr])*+(?:-----END|=)))|(?!))++)",
    ),
    _Shape(("hooks.slack.com",), r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    _Shape(("@",), r"""://[^\s/:@"']*+:([^\s/"'`]+)@"""),
    _Shape(("sig=", "signature="), r"[?&](?:sig|(?:X-Amz-|X-Goog-)?Signature)=([\w%+/=-]{16,})"),
    _Shape(
        ("authorization",),
        r"""(?i)authorization\\?["']?\s*+[:=]\s*+\\?["']?"""
        r"(?:(?:bearer|basic|token|bot|api-?key|negotiate|ntlm) ++([\w.~+/=:-]++)|(?!self\.)([\w.~+/=-]{16,}+))",
    ),
    _Shape(("bearer ",), r"\b[Bb]earer ((?=[\w.~+/-]*?\d)[\w.~+/=-]{12,})"),
    _Shape(
        ("cookie:",),
        r"(?i)\bcookie: *+([\w.-]++=[\w.~%+/=:|-]*+(?:; ?[\w.-]++=[\w.~%+/=:|-]*+|(?!))*+)",
    ),
    _Shape(
        ("curl",),
        r"""\s(?:-u ?|--(?:proxy-)?user[ =])["']?[^\s:"']*+:([^\s"'`;|&<>()]+)""",
        program="curl",
    ),
    _Shape(("mysql", "mariadb"), rf"\s-p{_WORD}", program="mysql(?:dump|admin)?|mariadb"),
    _Shape(("sshpass",), rf"\bsshpass\s+-p ?{_WORD}"),
    _Shape(("login",), rf"\s-p {_WORD}", program="(?:docker|podman|az) login"),
    _Shape(("redis-cli",), rf"\s-a {_WORD}", program="redis-cli"),
    _Shape(
        ("identified by", "password '"),
        r"(?:IDENTIFIED BY|identified by|PASSWORD|with password) '([^'\n]++)'",
    ),
    _Shape(
        _NAME_CUES,
        rf"(?<![\w-])(?=[\w-]{{0,80}}?(?i:{'|'.join(_NAME_CUES)}))(?P<name>[\w-]{{1,90}}+)"
        r"""(?P<sign>(?:\\?["']\]?)?[ \t]*+(?::=|=>|[:=])[ \t]*+| )"""
        rf"(?={_QUOTED}|(?P<bare>{_BARE}{{1,{_JUDGED_LENGTH}}}+))",
        _is_assigned_secret,
    ),
)
_CUES = [(cue, number) for number, shape in enumerate(_SHAPES) for cue in shape.cues]
_PLAIN_SEARCH_BYTES = 2**17


class _CueFinder:
    """Looks for one cue at a time until that has cost as much as loading RE2, which finds them all in one pass."""

    def __init__(self) -> None:
        self._searched = 0
        self._match_all: Callable[[bytes], list[int] | None] | None = None

    def __call__(self, data: bytes) -> list[int] | None:
        """The indexes of the cues that are there."""
        if self._match_all:
            return self._match_all(data)
        self._searched += len(data) + 256
        if self._searched < _PLAIN_SEARCH_BYTES:
            text = data.lower().decode("latin-1")
            return [index for index, (cue, _) in enumerate(_CUES) if cue in text]
        import re2

        options = re2.Options()
        options.case_sensitive, options.literal, options.encoding = False, True, re2.Options.Encoding.LATIN1
        cues = re2.Set.SearchSet(options)
        for cue, _ in _CUES:
            cues.Add(cue.encode())
        cues.Compile()
        self._match_all = cues.Match
        return self(data)


find_cues = _CueFinder()


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> str | None:
    if len(name) > 200 or not any(cue in name.lower() for cue in _NAME_CUES):
        return None
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    while len(words) > 1 and words[-1] in ("value", "confirmation", "base", "b", "pem", "string", "header"):
        words.pop()
    ending = next((word for word in _NAMES if words and words[-1].endswith(word)), None)
    if ending is None or words[0] in ("has", "is", "no", "use"):
        return None
    before = words[-1].removesuffix(ending) or (words[-2] if len(words) > 1 else "")
    if ending == "key":
        is_secret_name = before in _KEYS.split()
    elif ending == "pass":
        is_secret_name = not before or before in _PASSES.split()
    else:
        is_secret_name = ending != "token" or before not in _NO_TOKENS.split()
    return _NAMES[ending] if is_secret_name else None


def is_secret(name: str, value: Any) -> bool:
    """Whether a member's name says that this value is a secret."""
    if (kind := _kind_of(name)) is None:
        return False
    if isinstance(value, str):
        is_path = name.lower().endswith("pwd") and value.startswith("/")
        is_currency = name == "token" and re.fullmatch("[A-Z]{2,6}", value)
        is_mode = value.lower().strip() in _NO_CREDENTIALS.split() if len(value) < 16 else False
        return bool(value) and not (is_path or is_currency or is_mode or _is_placeholder(value))
    if isinstance(value, dict):
        return kind == _BUNDLE and bool(value)
    if isinstance(value, list):
        return bool(value) and (kind == _BUNDLE or all(isinstance(item, str) for item in value))
    return kind == _PASSWORD and type(value) is int and not name.lower().endswith("pass")


def secret_spans(text: str) -> list[Span]:
    """Where the secrets in a text start and end, in order."""
    if not (cues := find_cues(text.encode(errors="replace"))):
        return []
    return merged(
        [span for number in {_CUES[cue][1] for cue in cues} for span in _spans_of(_SHAPES[number], text)]
    )


def command_spans(words: Sequence[str]) -> dict[int, Span]:
    """The secrets that show only when words are read as one command, such as `--password`, `x`, by word."""
    found: dict[int, Span] = {}
    index = offset = 0
    for start, _ in secret_spans(" ".join(words)):
        while start > offset + len(words[index]):
            offset, index = offset + len(words[index]) + 1, index + 1
        if start < offset + len(words[index]):
            found.setdefault(index, (start - offset, len(words[index])))
    return found


def masked(text: str) -> str:
    """The text with MASK for each secret, for a receipt's own members, which cannot be sealed."""
    edges = [0, *chain.from_iterable(secret_spans(text)), len(text)]
    return MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def merged(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _spans_of(shape: _Shape, text: str) -> Iterator[Span]:
    if shape.program is None:
        yield from _spans_between(shape, text, 0, len(text))
        return
    for command in _compiled(rf"\b(?:{shape.program})\b{_REST_OF_COMMAND}").finditer(text):
        yield from _spans_between(shape, text, *command.span())


def _spans_between(shape: _Shape, text: str, position: int, limit: int) -> Iterator[Span]:
    search = _compiled(shape.pattern).search
    while match := search(text, position, limit):
        group, position = match.lastindex or 0, match.end()
        if (not shape.accepts or shape.accepts(match)) and not _is_placeholder(match[group]):
            start, end = match.span(group)
            if match.lastgroup == "bare" and (rest := _compiled(f"{_BARE}++").match(text, end)):
                end = rest.end()
            position = max(position, end)
            yield start, end


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _is_placeholder(value: str) -> bool:
    return len(value) < 200 and re.fullmatch(_PLACEHOLDER, value) is not None
