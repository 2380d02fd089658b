"""Users' text and the names of symbols, as LaTeX that pdflatex prints with its standard fonts."""

import re
import unicodedata
from functools import cache
from itertools import groupby

from sympy import Symbol


def _table(text: str) -> dict[str, str]:
    """Each word of the text is a character followed by its LaTeX."""
    return {word[0]: word[1:] for word in text.split()}


GREEK = _table(
    "αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi πpi ρrho "
    "σsigma τtau υupsilon φvarphi χchi ψpsi ωomega ϕphi ϑvartheta ςvarsigma ϵepsilon ℓell "
    "ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega"
)
SIGNS = {
    **_table(
        r"−- ±\pm ×\times ·\cdot ≤\leq ≥\geq ≠\neq ≈\approx ∞\infty √\surd ∂\partial →\to ∈\in ∝\propto"
    ),
    **_table(r"′{}' °{}^\circ ½\tfrac12 << >> || \\backslash {\{ }\}"),
    **{letter: f"\\{name}" for letter, name in GREEK.items()},
    **{sign: f"{{}}_{{{k}}}" for k, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{sign: f"{{}}^{{{k}}}" for k, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}
LETTERS = {
    **{sign: f"\\{sign}" for sign in "#%&_"},
    **{sign: f"\\{sign}{{}}" for sign in "^~`"},
    # Braces keep a bracket or a star from being read as an argument of the command before it.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **_table(r"ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{} …\dots{}"),
    **_table(r"""$\textup{\char36} "\texttt{\char34} –\textendash{} —\textemdash{} ‘` ’' “`` ”'' """),
}
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
MARKS = {"hat": r"\hat", "tilde": r"\tilde", "bar": r"\bar"}
COMBINING_MARKS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar"}
LONGEST_UNBROKEN_WORD = 16
WORD = re.compile(r"(a|[A-Za-z][A-Za-z'–-]+)[,.:;]?")


class Notation(Symbol):
    """A symbol whose name is LaTeX already. Only the report's own code makes these."""


def escape(text: str) -> str:
    """The text, printed as it is. A character that the fonts lack is shown by its code point."""
    return " ".join(map(_word, unicodedata.normalize("NFD", text).split()))


def _word(word: str) -> str:
    characters = [_character(*found) for found in re.findall("(.)([\u0300-\u036f]*)", word)]
    is_long = len(word) > LONGEST_UNBROKEN_WORD or any("U+" in character for character in characters)
    return (r"\allowbreak{}" if is_long else "").join(characters).replace("--", "-{}-{}")


def _character(base: str, marks: str) -> str:
    if base in SIGNS and all(mark in COMBINING_MARKS for mark in marks):
        tex = SIGNS[base]
        for mark in marks:
            tex = f"{COMBINING_MARKS[mark]}{{{tex}}}"
        return f"\\ensuremath{{{tex}}}"
    if not marks and base in LETTERS:
        return LETTERS[base]
    if not marks and base.isascii() and base.isprintable():
        return base
    if base.isascii() and base.isalpha() and all(mark in ACCENTS for mark in marks):
        tex = f"\\{base}" if base in "ij" else base
        for mark in marks:
            tex = f"\\{ACCENTS[mark]}{{{tex}}}"
        return tex
    composed = unicodedata.normalize("NFC", base + marks)
    if composed in SIGNS:
        return f"\\ensuremath{{{SIGNS[composed]}}}"
    return "".join(f"{{[U+{ord(character):04X}]}}" for character in composed)


@cache
def symbol_name(name: str) -> str:
    """A name in math mode: alpha3 is α₃, gamma_2_3 is γ₂₃, theta_hat is θ̂, and a word is upright."""
    if not re.fullmatch(r"[^\W_]+(_[^\W_]+)*", name):
        return f"\\textup{{{escape(name)}}}"
    head, *indices = name.split("_")
    if numbered := re.fullmatch(r"(\D+)([0-9]+)", head):
        head, indices = numbered[1], [numbered[2], *indices]
    tex = _name_part(head)
    if len(head) > 1 and head not in GREEK.values() and indices and not indices[0].isdigit():
        return f"\\textup{{{escape(name)}}}"
    if indices and indices[0] in MARKS:
        dotless = {"i": r"\imath", "j": r"\jmath"}.get(tex, tex)
        tex = f"{MARKS[indices.pop(0)]}{{{dotless}}}"
    separator = "" if all(len(index) == 1 for index in indices) else ","
    return f"{tex}_{{{separator.join(map(_name_part, indices))}}}" if indices else tex


def _name_part(part: str) -> str:
    if part in GREEK or part in GREEK.values():
        return "\\" + GREEK.get(part, part)
    if part.isascii() and (len(part) == 1 or part.isdigit()):
        return part
    return f"\\textup{{{escape(part)}}}"


def claim(text: str) -> str:
    """One of the product's own sentences, with its mathematics, such as γ_ij, set as mathematics."""
    runs = groupby(text.split(), key=lambda word: bool(WORD.fullmatch(word)))
    return " ".join(
        escape(" ".join(run)) if is_prose else _mathematics(" ".join(run)) for is_prose, run in runs
    )


def _mathematics(text: str) -> str:
    body = text.rstrip(",.:")
    marked = re.findall("(.)([\u0300-\u036f]*)", unicodedata.normalize("NFD", body))
    tex = "".join(
        _character(base, marks).removeprefix("\\ensuremath") if base in SIGNS else base
        for base, marks in marked
    )
    tex = re.sub(r"\^\((.*?)\)", r"^{\1}", re.sub(r"_([A-Za-z0-9]+)", r"_{\1}", tex)).replace("*", "^*")
    tex = re.sub(r"\bE ", r"\\mathrm{E}\\,", tex).replace(", ", ",\\ ")
    return f"${tex.replace('{-}', '-')}${text[len(body) :]}"
