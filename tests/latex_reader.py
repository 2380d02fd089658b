"""Reads printed formulas back as a person would, so that tests can check what a page says."""

import re

import sympy

LAYOUT = r"\\\\(\[.*?\])?|&|\\qquad|\\,|\\(left|right|[bB]ig[lr]|displaystyle|symasymchanged)\b|\{\}"
FUNCTIONS = {r"\log": sympy.log, r"\exp": sympy.exp, r"\sin": sympy.sin, r"\tanh": sympy.tanh}
CONSTANTS = {"e": sympy.E, r"\pi": sympy.pi}


def read(tex):
    """The expression, with each symbol named by its LaTeX."""
    tokens = re.findall(
        r"\d+|(?:\\tilde\{\w\}|\\[A-Za-z]+|[A-Za-z])(?:_\{[\w,]+\})?|\S", re.sub(LAYOUT, " ", tex)
    )
    value = _sum(tokens)
    assert not tokens, f"cannot read {tokens[:5]} in {tex}"
    return value


def equations(tex):
    """{left side: right side as LaTeX} for the displayed equations; the first of each name counts."""
    found = {}
    for block in re.findall(r"\\begin\{align\*\}(.*?)\\end\{align\*\}", tex, re.DOTALL):
        for equation in re.split(r",(?= &| \\qquad| \\\\|\n$)", block):
            left, _, right = re.sub(LAYOUT, " ", equation).partition("=")
            found.setdefault(left.strip(), right.strip().rstrip(".,;"))
    return found


def _sum(tokens):
    terms = []
    while tokens and tokens[0] not in ")}":
        sign = -1 if tokens[0] == "-" else 1
        if tokens[0] in "+-":
            tokens.pop(0)
        terms.append(sign * _product(tokens))
    return sympy.Add(*terms)


def _product(tokens):
    value = _power(tokens)
    while tokens and tokens[0] not in "+-)}":
        operator = tokens.pop(0) if tokens[0] in ("/", r"\cdot", r"\times") else ""
        value *= _power(tokens) ** (-1 if operator == "/" else 1)
    return value


def _power(tokens):
    base = _atom(tokens)
    if tokens and tokens[0] == "^":
        tokens.pop(0)
        return base ** _atom(tokens)
    return base


def _atom(tokens):
    token = tokens.pop(0)
    if token in "({":
        inner = _sum(tokens)
        assert token + tokens.pop(0) in ("()", "{}")
        return inner
    if token == r"\frac":
        return _atom(tokens) / _atom(tokens)
    if token == r"\sqrt":
        return sympy.sqrt(_atom(tokens))
    if token in FUNCTIONS:
        power = tokens[0] == "^" and tokens.pop(0) and _atom(tokens)
        return FUNCTIONS[token](_atom(tokens)) ** (power or 1)
    assert token.isdigit() or token.lstrip("\\")[0].isalpha(), token
    return sympy.Integer(token) if token.isdigit() else CONSTANTS.get(token, sympy.Symbol(token))
