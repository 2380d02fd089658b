"""Splitting text into tokens, and errors that point at them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from symasym.errors import ModelError

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FRACTIONS = "¼½¾⅓⅔⅕⅙⅛"
_LETTER = rf"[^\W\d{_RAISED}{_FRACTIONS}]"
_TOKEN = re.compile(
    rf"""
      (?P<space>[\s\u200b\u2061\ufeff]+)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<fraction>[{_FRACTIONS}])
    | (?P<raised>[⁺⁻]?[{_RAISED}]+)
    | (?P<name>{_LETTER}(?:{_LETTER}|[0-9])*)
    | (?P<quoted>`[^`]+`)
    | (?P<sign>\*\*|<=|>=|==|!=|[-+*/^()\[\]{{}},<>=!&|~√−–—‐‑×·⋅∗∙÷⁄∕≤≥≠∞])
    """,
    re.VERBOSE,
)
_SIGNS = {
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("×·⋅∗∙", "*"),
    **dict.fromkeys("÷⁄∕", "/"),
    "**": "^",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "and": "&",
    "or": "|",
    "not": "~",
}
_STRAY = {
    ".": "a model is mathematics, not Python; put a name that has a dot in `backticks`",
    "\\": "write LaTeX commands as plain names, such as log(theta), and fractions as a/b",
    "`": "a name in backticks needs one at each end",
    **dict.fromkeys("'\":;@", "a model is one mathematical expression, not Python"),
}


class Token(NamedTuple):
    kind: str
    """number, raised, name, quoted, end, or the sign itself."""
    text: str
    start: int
    end: int


def tokenise(text: str) -> list[Token]:
    tokens, place = [], 0
    while place < len(text):
        match = _TOKEN.match(text, place)
        if match is None:
            stray = text[place]
            hint = f": {_STRAY[stray]}" if stray in _STRAY else ""
            raise pointing(text, place, place + 1, f"unexpected {stray!r}{hint}")
        kind, word = str(match.lastgroup), match.group()
        if kind == "quoted":
            word = word[1:-1]
        elif word == "∞":
            kind, word = "name", "inf"
        elif kind == "sign" or word in _SIGNS:
            kind = word = _SIGNS.get(word, word)
        else:
            word = plain_name(word).replace("−", "-").replace("⁄", "/")
        if kind != "space":
            tokens.append(Token(kind, word, *match.span()))
        place = match.end()
    return [*tokens, Token("end", "", place, place + 1)]


def plain_name(name: str) -> str:
    """One spelling for the variants of a letter in typeset text: ϑ and 𝜃 are θ, and θ₁ is θ1."""
    return unicodedata.normalize("NFKC", name)


def is_bare_name(name: str) -> bool:
    """Whether `name` reads as itself without backticks."""
    match = _TOKEN.fullmatch(name)
    return bool(match and match.lastgroup == "name" and name not in _SIGNS and plain_name(name) == name)


def pointing(text: str, start: int, end: int, message: str) -> ModelError:
    """An error that shows the text around start:end, with carets under it."""
    end = min(end, start + 40)
    left, right = max(0, start - 45), end + 25
    before = "..." * (left > 0) + text[left:start]
    line = before + text[start:right] + "..." * (right < len(text))
    line = "".join(character if character.isprintable() else " " for character in line)
    return ModelError(f"{message}\n  {line}\n  {' ' * len(before)}{'^' * max(1, end - start)}")


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    word = word[:100].casefold()
    swapped = [name for name in by_folded if len(name) == len(word) and sorted(name) == sorted(word)]
    found = [word] if word in by_folded else swapped or difflib.get_close_matches(word, by_folded, 1, 0.7)
    return by_folded[found[0]] if found else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likely one, or else all of them."""
    known = list(known)
    likely = closest(word, known)
    return f"did you mean {likely}?" if likely else f"choose from {', '.join(known)}"
