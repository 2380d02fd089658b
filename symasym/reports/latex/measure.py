"""The width of a formula in Computer Modern, in ems, without running TeX. It errs on the wide side."""

import re
from collections.abc import Iterator
from functools import lru_cache

TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
DISPLAY, SCRIPT = 0, 2
SCALES = (1, 1, 0.82, 0.7)
"""The size of letters in TeX's four styles."""
WIDTHS = {
    token: em
    for em, tokens in {
        0.0: r"\left \right \hat \tilde \bar \displaystyle \textstyle \allowbreak \ensuremath \! & .",
        0.17: r"\,",
        0.3: r"' | ! \; [ ]",
        0.39: r"( ) i l t \imath \iota",
        0.47: r", j \jmath c e \ell \epsilon",
        0.5: r"0 1 2 3 4 5 6 7 8 9 / * r s o q z p g b \theta \{ \} \xi",
        0.6: r"a d f h k n u v x y \gamma \nu \rho \lambda \kappa \tau \delta \eta \bigl \bigr",
        0.66: r"\alpha \beta \mu \pi \sigma \phi \varphi \chi \omega \partial",
        0.7: r"\psi",
        1.0: r"m M N W \quad \infty \int",
        1.23: r"+ - \times \pm",
        1.34: r"= < > \leq \geq \neq \approx \cdots \dots \lor \land \vee \wedge",
        1.6: r"\sum \to",
        2.0: r"\qquad",
    }.items()
    for token in tokens.split()
}
UPRIGHT = {r"\operatorname", r"\textup", r"\text", r"\mathrm", r"\mathsf", r"\boldsymbol", r"\underline"}
OPERATORS = re.compile(r"\\(log|exp|min|max|(sin|cos|tan|cot|sec|csc)h?)")


@lru_cache(maxsize=8192)
def width(tex: str) -> float:
    """The width of math-mode LaTeX in display style."""
    cases = re.search(r"\\begin\{cases\}(.*?)\\end\{cases\}", tex)
    if cases:
        widest = max(map(width, cases[1].split(r"\\")))
        return width(tex[: cases.start()]) + 3 + 1.2 * widest + width(tex[cases.end() :])
    return _group(iter(TOKEN.findall(tex)), DISPLAY)


def _group(tokens: Iterator[str], style: int) -> float:
    total = script = 0.0
    for token in tokens:
        if token == "}":
            break
        if token in "^_":  # a subscript and a superscript share their room
            size = _smaller(tokens, style, max(style + 1, SCRIPT)) + 0.05
            total, script = total + max(size - script, 0), max(size, script)
        else:
            total, script = total + _atom(token, tokens, style), 0
    return total


def _smaller(tokens: Iterator[str], style: int, inner: int) -> float:
    inner = min(inner, len(SCALES) - 1)
    return _argument(tokens, inner) * SCALES[inner] / SCALES[style]


def _argument(tokens: Iterator[str], style: int) -> float:
    return _atom(next(tokens, "."), tokens, style)


def _atom(token: str, tokens: Iterator[str], style: int) -> float:
    if token == "{":
        return _group(tokens, style)
    if token in (r"\frac", r"\tfrac", r"\binom"):
        return max(_smaller(tokens, style, style + 1), _smaller(tokens, style, style + 1)) + 0.24
    if token == r"\sqrt":
        return 1 + _argument(tokens, style)
    if token in (r"\left", r"\right", r"\Bigl", r"\Bigr", r"\bigl", r"\bigr"):
        next(tokens, None)
        return 0.5 if token.startswith(r"\big") else 0.9
    if token in UPRIGHT:
        return 1.1 * _argument(tokens, style) + 0.17
    if OPERATORS.fullmatch(token):
        return 0.5 * len(token) - 0.25
    if style >= SCRIPT and token in "+-=":
        return 0.78
    return WIDTHS.get(token, 0.85)
