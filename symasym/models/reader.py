"""Reading an expression from text, by recursive descent. Nothing here evaluates Python.

From loosest to tightest: or, and, not, comparisons, + and -, * and /, a leading sign, ^, factorial.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Mul, Pow, Rational, S, Symbol, Tuple

from symasym.errors import ModelError
from symasym.models.functions import CONSTANTS, FUNCTIONS
from symasym.models.limits import MAX_CHARACTERS, MAX_DIGITS, MAX_MODEL_SIZE, MAX_NESTING, build, check_size
from symasym.models.tokens import Token, closest, pointing, tokenise

_CLOSING = {"(": ")", "[": "]", "{": "}"}
_COMPARISONS = {"<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge, "==": sympy.Eq, "!=": sympy.Ne}
_RAISED_FUNCTION = re.compile(r"(\w+?)((?:\^|\*\*)\d+|[²³⁴])$")
_OPERAND_STARTS = {"number", "fraction", "name", "quoted", "√", *_CLOSING}


def read_expression(text: str) -> Expr:
    """The SymPy expression that `text` spells. Decimals are exact, and every name is a plain symbol.

    >>> read_expression("-lambda*(y - 0.5)^2")
    -lambda*(y - 1/2)**2
    """
    if not text.strip():
        raise ModelError("the expression is empty")
    reader = _Reader(text)
    expr = reader.value(reader.condition)
    if reader.next.kind != "end":
        raise reader.unexpected()
    return expr


def read_call(text: str) -> tuple[list[Expr], dict[str, Expr]]:
    """The unnamed and the named arguments in text such as `t(5, scale=2)`, or `t` alone."""
    reader = _Reader(text)
    reader.take("name")
    unnamed: list[Expr] = []
    named: dict[str, Expr] = {}
    if opening := reader.take("("):
        while reader.next.kind not in (")", "end"):
            key = reader.next
            if key.kind == "name" and reader.tokens[reader.place + 1].kind == "=":
                reader.place += 2
                if key.text in named:
                    raise reader.error(key, f"{key.text} is given twice", key)
                named[key.text] = reader.value(reader.sum)
            elif named:
                raise reader.error(key, "this argument needs a name, as the one before it has", key)
            else:
                unnamed.append(reader.value(reader.sum))
            if not reader.take(","):
                break
        reader.close(opening)
    if reader.next.kind != "end":
        raise reader.error(reader.next, "nothing may follow a family", reader.next)
    return unnamed, named


class _Reader:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise ModelError(f"the expression is past the limit of {MAX_CHARACTERS} characters")
        self.text = text
        self.tokens = tokenise(text)
        self.place = 0
        self.depth = 0

    # The grammar, one method for each level.

    def condition(self) -> Basic:
        first = self.next
        alternatives = [[self.comparison()]]
        while sign := self.take("&", "|"):
            if sign.kind == "|":
                alternatives.append([])
            alternatives[-1].append(self.comparison())
        if len(alternatives) == len(alternatives[0]) == 1:
            return alternatives[0][0]
        if any(isinstance(part, Expr | Tuple) for parts in alternatives for part in parts):
            raise self.error(first, "'and' and 'or' join conditions, such as y > 0")
        return sympy.Or(*(sympy.And(*parts) for parts in alternatives))

    def comparison(self) -> Basic:
        first = self.next
        if self.take("~"):
            with self.nested():
                inner = self.comparison()
            if isinstance(inner, Expr | Tuple):
                raise self.error(first, "'not' needs a condition, such as y > 0")
            return sympy.Not(inner)
        left, links = self.sum(), []
        while sign := self.take(*_COMPARISONS):
            sides = [self.checked(left, first), left := self.value(self.sum)]
            links.append(self.made(first, build, _COMPARISONS[sign.kind], sides))
        return sympy.And(*links) if len(links) > 1 else links[0] if links else left

    def sum(self) -> Basic:
        first = self.next
        terms = [self.product()]
        while self.next.kind in ("+", "-"):
            self.checked(terms[0], first)
            terms.append(self.value(self.product))
        return terms[0] if len(terms) == 1 else self.made(first, build, Add, terms)

    def product(self) -> Basic:
        # The sign is one more factor, so that -(a + b)*c keeps its bracket.
        first = self.next
        factors = [*self.signs(), self.power()]
        while sign := self.take("*", "/"):
            self.checked(factors[-1], first)
            factors += self.signs()
            factor = self.value(self.power)
            factors.append(factor if sign.kind == "*" else self.made(sign, build, Pow, [factor, -S.One]))
        if self.next.kind in _OPERAND_STARTS:
            raise self.missing_operator()
        if len(factors) == 1:
            return factors[0]
        self.checked(factors[-1], first)
        return self.made(first, build, Mul, factors)

    def signs(self) -> list[Expr]:
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign.kind == "-"
        return [S.NegativeOne] * negative

    def power(self) -> Basic:
        first = self.next
        base = self.operand()
        if raised := self.take("raised"):
            base = self.made(first, build, Pow, [self.checked(base, first), self.number(raised)])
        if self.take("!"):
            base = self.made(first, build, sympy.factorial, [self.checked(base, first)])
        if not self.take("^"):
            return base
        with self.nested():
            exponent = self.made(first, build, Mul, [*self.signs(), self.value(self.power)])
        return self.made(first, build, Pow, [self.checked(base, first), exponent])

    def operand(self) -> Basic:
        token = self.take(*_OPERAND_STARTS, "|")
        if token is None:
            raise self.unexpected()
        if token.kind in ("number", "fraction"):
            return self.number(token)
        if token.kind == "quoted":
            return Symbol(token.text)
        if token.kind == "name":
            return self.named(token)
        if token.kind in _CLOSING:
            items, is_list = self.bracket(token)
            return Tuple(*items) if is_list else items[0]
        with self.nested():
            if token.kind == "√":
                return self.made(token, build, Pow, [self.value(self.power), S.Half])
            inner = self.value(self.sum)
        if not self.take("|"):
            raise self.error(token, "this bar is never closed; write abs(...)", token)
        return self.made(token, build, sympy.Abs, [inner])

    def named(self, name: Token) -> Basic:
        if self.next.kind not in _CLOSING or name.text in CONSTANTS:
            return CONSTANTS[name.text] if name.text in CONSTANTS else Symbol(name.text)
        if name.text not in FUNCTIONS:
            likely = closest(name.text, FUNCTIONS) if len(name.text) > 2 else None
            product = f"for a product write {name.text}*(...)"
            mend = f"did you mean {likely}(...)? Or {product}" if likely else product
            raise self.error(name, f"{name.text} is not a function; {mend}", name)
        make, counts, plain = FUNCTIONS[name.text]
        self.place += 1
        args, _ = self.bracket(self.last)
        if len(args) not in counts:
            allowed = [count for count in range(51) if count in counts]
            wanted = " or ".join(map(str, allowed)) if len(allowed) < 3 else f"{allowed[0]} to {allowed[-1]}"
            mend = f"; for a product write {name.text}*(...)" if len(args) == 1 else ""
            plural = "s" * (allowed != [1])
            raise self.error(name, f"{name.text} takes {wanted} argument{plural}, not {len(args)}{mend}")
        call = self.made(name, make, *(self.checked(arg, name) if plain else arg for arg in args))
        # A function such as logit repeats its argument, so nested calls grow faster than their text.
        self.made(name, check_size, call, "written out, this", MAX_MODEL_SIZE + 2 * len(self.text))
        return call

    def bracket(self, opening: Token) -> tuple[list[Basic], bool]:
        """The items up to the closing bracket, and whether they form a list."""
        closing = _CLOSING[opening.kind]
        items: list[Basic] = []
        commas = 0
        with self.nested():
            while commas == len(items) and self.next.kind not in (closing, "end"):
                items.append(self.condition())
                commas += bool(self.take(","))
        self.close(opening)
        return items, commas > 0 or not items

    def close(self, opening: Token) -> None:
        closing = _CLOSING[opening.kind]
        if self.next.kind == "end":
            raise self.error(opening, f"this bracket is never closed; add {closing!r}", opening)
        if self.next.kind in _CLOSING.values() and self.next.kind != closing:
            raise self.error(self.next, f"{opening.kind!r} must be closed by {closing!r}", self.next)
        if not self.take(closing):
            raise self.unexpected()

    def number(self, token: Token) -> Rational:
        digits, _, exponent = token.text.lower().partition("e")
        if len(exponent) > 10 or len(digits) + abs(int(exponent or 0)) > MAX_DIGITS:
            raise self.error(token, f"this number is past the limit of {MAX_DIGITS} digits", token)
        return Rational(*Fraction(token.text).as_integer_ratio())

    # Moving through the tokens.

    @property
    def next(self) -> Token:
        return self.tokens[self.place]

    @property
    def last(self) -> Token:
        return self.tokens[self.place - 1]

    def take(self, *kinds: str) -> Token | None:
        if self.next.kind not in kinds:
            return None
        self.place += 1
        return self.last

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(self.last, f"the expression is nested past the limit of {MAX_NESTING} levels")
        yield
        self.depth -= 1

    # Errors.

    def value(self, rule: Callable[[], Basic]) -> Expr:
        first = self.next
        return self.checked(rule(), first)

    def checked(self, item: Basic, first: Token) -> Expr:
        if isinstance(item, Expr):
            return item
        if isinstance(item, Tuple):
            raise self.error(first, "expected one value here; a decimal takes a point, not a comma")
        raise self.error(first, "a condition is not a value; write Piecewise((value, condition), ...)")

    def made(self, first: Token, make: Callable[..., Any], *args: Any) -> Any:
        try:
            return make(*args)
        except ModelError as error:
            raise self.error(first, str(error)) from None

    def error(self, first: Token, message: str, last: Token | None = None) -> ModelError:
        return pointing(self.text, first.start, (last or self.last).end, message)

    def missing_operator(self) -> ModelError:
        left, right = (self.text[token.start : token.end][:30] for token in (self.last, self.next))
        mend = f"{left}*{right}" + "..." * (self.next.kind in _CLOSING)
        if self.last.kind == "name" and self.last.text in FUNCTIONS:
            mend = f"{left}({right}) for the function, or {mend}"
        elif raised := _RAISED_FUNCTION.search(self.text[max(0, self.last.end - 40) : self.last.end]):
            name, power = raised.groups()
            if name in FUNCTIONS:  # sin^2(y), or gamma^2(y), where gamma may be a constant
                mend = f"{name}(...){power} for a power of the function, or {name}{power}*{right}..."
        return self.error(self.last, f"an operator is missing; write {mend}", self.next)

    def unexpected(self) -> ModelError:
        token = self.next
        if token.kind == "end":
            message = "the expression ends too soon"
        elif token.kind in _CLOSING.values() and not self.depth and self.place:
            message = "this bracket closes nothing; remove it, or open one before it"
        elif token.kind == "=":
            message = "unexpected '='; give only the right-hand side, and arguments without names"
        elif token.kind == ",":
            message = "unexpected ','; a decimal takes a point"
        else:
            message = f"unexpected {self.text[token.start : token.end][:30]!r}; a value is missing before it"
        return self.error(token, message, token)
