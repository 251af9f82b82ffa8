"""Parses CEL text into a syntax tree."""

import math
import re
from typing import Any, NamedTuple

from agentboundary.errors import InputError
from agentboundary.policy.cel.values import INT_RANGE, UINT_RANGE, Uint

MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""(?P<space>[\t\n\f\r ]+|//[^\n]*)
    |(?P<text>[bB]?(?:[rR](?:'{3}.*?'{3}|"{3}.*?"{3}|'[^'\r\n]*'|"[^"\r\n]*")
        |'{3}(?:\\.|[^\\])*?'{3}|"{3}(?:\\.|[^\\])*?"{3}|'(?:\\.|[^\\'\r\n])*'|"(?:\\.|[^\\"\r\n])*"))
    |(?P<double>\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)
    |(?P<integer>(?:0x[0-9a-fA-F]+|\d+)[uU]?)
    |(?P<symbol>(?:true|false|null|in)\b|[<>=!]=|&&|\|\||[-+*/%<>!?:.,()\[\]{}])
    |(?P<name>\w+)|(?P<quoted>`[\w./ -]+`)|(?P<unknown>.)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_ESCAPE = r"(?s)\\([0-3][0-7]{2}|[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_ESCAPED = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))
_CONSTANTS = {"true": True, "false": False, "null": None}
_RESERVED = (
    "as break const continue else for function if import let loop package namespace return var void while"
)
_LEVELS = ["||", "&&", "< <= >= > == != in", "+ -", "* / %"]
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}


class SyntaxNode(NamedTuple):
    """One expression. A method's first child is its receiver, and a map's are keys and values in turn."""

    kind: str  # literal, name, select, operator, function, method, list or map
    value: Any  # the literal, or the name of the variable, field, operator or function
    children: tuple["SyntaxNode", ...]
    offset: int


class _Token(NamedTuple):
    kind: str
    text: str
    offset: int


class CompileError(InputError):
    """The text is not a valid expression. `offset` is where in it the mistake is."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


def parse(source: str) -> SyntaxNode:
    parser = _Parser(source)
    tree = parser.expression()
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, source: str) -> None:
        found = (_Token(match.lastgroup or "", match[0], match.start()) for match in _TOKEN.finditer(source))
        self._tokens = [token for token in found if token.kind != "space"] + [_Token("end", "", len(source))]
        self._tokens.reverse()
        self._depth = 0

    def expression(self) -> SyntaxNode:
        node = self._binary(0)
        if self._accept("?"):
            if_true = self._binary(0)
            self.expect(":")
            self._depth += 1
            node = SyntaxNode("operator", "?:", (node, if_true, self.expression()), node.offset)
            self._depth -= 1
        return node

    def expect(self, text: str) -> None:
        if not self._accept(text):
            raise _unexpected(self._tokens[-1])

    def _accept(self, text: str) -> _Token | None:
        return self._tokens.pop() if self._tokens[-1].text == text else None

    def _binary(self, lowest: int) -> SyntaxNode:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise CompileError(f"it is nested more than {MAX_DEPTH} levels deep", self._tokens[-1].offset)
        node = self._unary()
        while (level := _PRECEDENCE.get(self._tokens[-1].text, -1)) >= lowest:
            _, symbol, offset = self._tokens.pop()
            # A run of || or && becomes one node, so that a long one is not deep.
            is_run = symbol in ("||", "&&") and node[:2] == ("operator", symbol)
            operands = (*(node.children if is_run else [node]), self._binary(level + 1))
            node = SyntaxNode("operator", symbol, operands, offset)
        self._depth -= 1
        return node

    def _unary(self) -> SyntaxNode:
        first, count = self._tokens[-1], 0
        while first.text in ("!", "-") and self._accept(first.text):
            count += 1
        if first.text == "-" and self._tokens[-1].kind == "integer":  # the smallest int has no positive twin
            self._tokens[-1] = _Token("integer", "-" + self._tokens[-1].text, first.offset)
            count -= 1
        node = self._member()
        for _ in range(count):
            node = SyntaxNode("operator", first.text, (node,), first.offset)
        return node

    def _member(self) -> SyntaxNode:
        node = self._primary()
        while token := self._accept(".") or self._accept("["):
            if token.text == "[":
                node = SyntaxNode("operator", "[]", (node, self.expression()), token.offset)
                self.expect("]")
            elif (name := self._tokens.pop()).kind not in ("name", "quoted"):
                raise _unexpected(name)
            elif name.kind == "name" and self._accept("("):
                node = SyntaxNode("method", name.text, (node, *self._items(")")), name.offset)
            else:
                node = SyntaxNode("select", name.text.strip("`"), (node,), name.offset)
        return node

    def _primary(self) -> SyntaxNode:
        kind, text, offset = token = self._tokens.pop()
        if text == "." and self._tokens[-1].kind == "name":  # a leading dot passes over loop variables
            kind, text = "name", "." + self._tokens.pop().text
        if kind == "name" and text not in _RESERVED.split():
            if self._accept("("):
                return SyntaxNode("function", text.lstrip("."), self._items(")"), offset)
            return SyntaxNode("name", text, (), offset)
        if text == "(":
            node = self.expression()
            self.expect(")")
            return node
        if text in ("[", "{"):
            return SyntaxNode(
                "list" if text == "[" else "map", None, self._items("]" if text == "[" else "}"), offset
            )
        return SyntaxNode("literal", _literal(token), (), offset)

    def _items(self, closer: str) -> tuple[SyntaxNode, ...]:
        items: list[SyntaxNode] = []
        while not self._accept(closer):
            if items:
                self.expect(",")
                if closer != ")" and self._accept(closer):
                    break
            items.append(self.expression())
            if closer == "}":
                self.expect(":")
                items.append(self.expression())
        return tuple(items)


def _literal(token: _Token) -> Any:
    kind, text, offset = token
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if kind == "text":
        try:
            return _unquote(text)
        except (KeyError, ValueError):
            raise CompileError("a string has a bad escape; r'...' keeps its backslashes", offset) from None
    if kind == "double":
        if math.isfinite(double := float(text)):
            return double
    elif kind != "integer":
        raise _unexpected(token)
    elif len(text) > 4096:  # more digits than Python converts
        pass
    elif (number := int(text.rstrip("uU"), 16 if "x" in text else 10)) in INT_RANGE and text[-1] not in "uU":
        return number
    elif number in UINT_RANGE and text[-1] in "uU":
        return Uint(number)
    raise CompileError("a number is out of range", offset)


def _unquote(text: str) -> str | bytes:
    quoted = text.lstrip("bBrR")
    prefix = text.removesuffix(quoted).lower()
    width = 3 if quoted.startswith(quoted[0] * 3) else 1
    body = quoted[width:-width]
    data = b""
    for index, part in enumerate([body] if "r" in prefix or "\\" not in body else re.split(_ESCAPE, body)):
        if index % 2 == 0:
            data += part.encode()
        elif len(part) == 1:
            data += _ESCAPED[part].encode()
        elif "b" in prefix and part[0] in "uU":
            raise ValueError(part)
        else:
            code = int(part, 8) if part[0].isdigit() else int(part[1:], 16)
            data += bytes([code]) if "b" in prefix else chr(min(code, 0x110000)).encode()
    return data if "b" in prefix else data.decode()


def _unexpected(token: _Token) -> CompileError:
    return CompileError(
        f"{token.text!r:.40} is not expected" if token.text else "it ends early", token.offset
    )
