"""Users' names and text, made safe to put in generated code."""

import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count

_IN_USE = {"np", "mp", "math", "special", "abs", "float", "type", "range", "ValueError", "level", "y0", "out"}


def identifiers(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """A Python name for each. One that Python or the generated code has a use for gains an underscore."""
    used = set(taken)
    found = []
    for name in names:
        letters = unicodedata.normalize("NFKC", name)
        word = "".join(letter if f"a{letter}".isidentifier() else "_" for letter in letters)
        word = word if word.isidentifier() and not word.startswith("_") else f"c{word}"
        while keyword.iskeyword(word) or word in _IN_USE or word in used or (word != name and word in names):
            word += "_"
        used.add(word)
        found.append(word)
    return found


def in_ascii(name: str) -> str:
    """θ becomes theta."""

    def spelt(match: re.Match[str]) -> str:
        word = unicodedata.name(match[0], "_").split()[-1].lower()
        return word if word.isalnum() and not match[0].isascii() else "_"

    return re.sub(r"[^A-Za-z0-9_]", spelt, name)


def on_one_line(text: str) -> str:
    """Text with each line break or other control character shown as a space."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def in_docstring(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def in_c_comment(text: str) -> str:
    """A space keeps the text from closing the comment, opening another or forming a trigraph."""
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)|\\$", r"\g<0> ", text)


def unused_name(wanted: str, taken: set[str]) -> str:
    """`wanted`, numbered if it is taken. The name is then taken too."""
    candidates = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    taken.add(name := next(name for name in candidates if name not in taken))
    return name
