"""Formulas such as price ~ log(floor) + C(town).

Formulaic supplies the algebra of terms and the coding of factors. It is never given anything to evaluate:
each factor goes through the model reader, so a formula can hold mathematics but no Python.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Add, Expr, Symbol

from symasym.errors import DataError, ModelError
from symasym.inference.slots import exact_on_data, kernel
from symasym.inference.table import RowNames, Table, listing
from symasym.models.reader import read_expression

LONGEST_FORMULA = 20_000
MOST_COEFFICIENTS = 2000
MOST_CROSSINGS = 11
NAME = r" *[A-Za-z]\w* *"


@dataclass(frozen=True)
class Factor:
    name: str
    expr: Expr
    is_categorical: bool = False


@dataclass(frozen=True)
class Formula:
    response: Factor
    terms: tuple[tuple[Factor, ...], ...]
    """The intercept is the term with no factors."""
    offset: Expr

    @property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def columns(self) -> set[Symbol]:
        parts = [self.response.expr, self.offset, *(factor.expr for factor in self.factors)]
        return set().union(*(part.free_symbols for part in parts))


@lru_cache(maxsize=128)
def read_formula(text: str, available: tuple[str, ...] = ()) -> Formula:
    """`available` are the columns that a dot stands for."""
    if re.fullmatch(rf"{NAME}~{NAME}(\+{NAME})*", text):  # Formulaic takes longer to import than a fit does.
        response, *names = (Factor(name, Symbol(name)) for name in re.findall(r"\w+", text))
        return Formula(response, ((), *((name,) for name in dict.fromkeys(names))), Add())
    sides = _parse(_with_arithmetic_response(text), available)
    responses = [factor for term in sides.lhs for factor in term.factors]
    if len(responses) != 1:
        raise ModelError("a formula needs one response to the left of ~")
    _refuse_idle_power(text)
    terms, offsets = [], []
    for term in sides.rhs:
        factors = [factor for factor in term.factors if not (factor.expr == "1" and _is(factor, "literal"))]
        offset = re.fullmatch(r"offset\((.*)\)", factors[0].expr) if len(factors) == 1 else None
        if offset:
            offsets.append(read_expression(offset[1]))
        else:
            terms.append(tuple(map(_factor, factors)))
    if not terms:
        raise ModelError("the formula has no coefficient to the right of ~")
    return Formula(_factor(responses[0]), tuple(terms), Add(*offsets))


def _with_arithmetic_response(text: str) -> str:
    """To the left of ~, a - b is a difference, as in R. The algebra of terms would leave just a."""
    left, right = re.match(r"((?:`[^`]*`|[^~])*)(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
    if re.match(r"\s*cbind\(", left):
        raise ModelError(
            'for binomial counts write successes ~ terms, with the family "binom(n=successes + failures)"'
        )
    return f"I({left.strip()}) {right}" if right and re.search("[-−+*/^<>=]", _outline(left)) else text


def _refuse_idle_power(text: str) -> None:
    """The algebra of terms crosses x with itself for x^2, which silently gives x."""
    if re.search(r"\w\s*(\^|\*\*)", _outline(text).partition("~")[2]):
        raise ModelError("in a formula ^ crosses terms, so x^2 would be just x; for a power write I(x^2)")


def _outline(text: str) -> str:
    """The formula's own operators and groups, without quoted names and the arguments of functions."""
    kept, depth = "", 0
    for character in re.sub(r"`[^`]*`|\{[^{}]*\}", "x", text):
        if depth or (character == "(" and kept[-1:].isalnum()):
            depth += (character == "(") - (character == ")")
        else:
            kept += character
    return kept


def _parse(text: str, available: tuple[str, ...]) -> Any:
    import formulaic
    from formulaic.errors import FormulaicError

    # Formulaic tidies brackets by Python's precedence, in which ^ is not a power.
    pieces = re.split("(`[^`]*`)", text)
    pieces[::2] = (
        re.sub(r"\b(np|numpy)\.", "", piece.replace("^", "**").replace("−", "-")) for piece in pieces[::2]
    )
    crossings = max(
        re.sub(r"\w\([^()]*\)", "", part).replace("**", "").count("*") for part in text.split("+")
    )
    if len(text) > LONGEST_FORMULA or crossings > MOST_CROSSINGS or re.search(r"\)\s*(\^|\*\*)\s*\d\d", text):
        raise ModelError(
            f"a formula may have {LONGEST_FORMULA} characters, {MOST_CROSSINGS} crossings in a term "
            "and powers of sums below 10"
        )
    try:
        sides = formulaic.Formula("".join(pieces), _context={"__formulaic_variables_available__": available})
    except SyntaxError as error:
        raise ModelError(
            f"cannot read {error.text!r:.80} in the formula; "
            "put a name such as lambda or `floor area` in backticks"
        ) from None
    except (FormulaicError, RecursionError, MemoryError, ValueError, TypeError) as error:
        message = re.sub(r"\x1b\[[\d;]*m", "", str(error)).replace("\n\n", "\n")
        raise ModelError(f"cannot read the formula: {message:.300}") from None
    if not all(isinstance(getattr(sides, side, None), formulaic.SimpleFormula) for side in ("lhs", "rhs")):
        raise ModelError("a formula has the form response ~ terms, with one ~ and no |")
    return sides


def _is(factor: Any, method: str) -> bool:
    return factor.eval_method.value == method


def _factor(factor: Any) -> Factor:
    text = factor.expr
    if _is(factor, "lookup"):
        return Factor(text, Symbol(text))
    wrapped = re.fullmatch(r"([IC])\((.*)\)", re.sub(r"^(as\.)?factor\(", "C(", text), re.DOTALL)
    if wrapped and wrapped[1] == "C" and re.search(r",(?![^(`]*[)`])", wrapped[2]):
        raise ModelError(f"{text}: C() takes one column; its first level, in sorted order, is the reference")
    if text.startswith("poly("):
        raise ModelError(f"{text}: write the powers out, as in x + I(x^2)")
    inner = wrapped[2] if wrapped else text
    is_condition = wrapped and re.search("[<>]|[=!]=", re.sub(r"`[^`]*`|\w\(.*?\)", "", inner))
    expr = read_expression(
        f"Piecewise((1, {inner}), (0, True))" if is_condition and "Piecewise" not in inner else inner
    )
    return Factor(text, expr, bool(wrapped and wrapped[1] == "C"))


def evaluate(name: str, expr: Expr, columns: Mapping[str, np.ndarray], rows: RowNames) -> np.ndarray:
    """An expression in numeric columns, which must be finite in every row."""
    symbols = tuple(sorted(expr.free_symbols, key=str))
    for symbol in symbols:
        if columns[symbol.name].dtype == object:
            labels = listing(dict.fromkeys(columns[symbol.name]), 3)
            raise DataError(f"{symbol} must hold numbers here, but it holds labels: {labels}")
    if expr.is_Symbol:
        values = columns[expr.name]
    else:
        values = kernel((exact_on_data(expr),), symbols)(*(columns[symbol.name] for symbol in symbols))[0]
        values = np.broadcast_to(values, len(rows.numbers))
    if not np.isfinite(values).all():
        raise DataError(f"{name} is not finite at {rows.place(np.flatnonzero(~np.isfinite(values)))}")
    return values


def response_column(
    formula: Formula, table: Table, columns: Mapping[str, np.ndarray], rows: RowNames, is_binary: bool
) -> tuple[np.ndarray, str]:
    """The response and, if it is one of two labels, a remark on which of them counts as 1."""
    name, expr = formula.response.name, formula.response.expr
    if is_binary and expr.is_Symbol and columns[expr.name].dtype == object:
        coded = _categorical(name, columns[expr.name], table.category_order(expr.name))
        _refuse_near_twins(name, coded.categories)
        if len(coded.categories) == 2:
            return coded.codes.astype(float), f" ({name} = {coded.categories[1]} counts as 1)"
    return evaluate(name, expr, columns, rows), ""


def design_columns(
    formula: Formula, table: Table, columns: Mapping[str, np.ndarray], rows: RowNames
) -> tuple[list[str], np.ndarray]:
    """The coefficients' names, and their columns as coefficients by rows."""
    numeric, coded = {}, {}
    for factor in formula.factors:
        column = columns[factor.expr.name] if factor.expr.is_Symbol else None
        order = None if column is None else table.category_order(factor.expr.name)
        if column is None or column.dtype != object:
            column = evaluate(factor.name, factor.expr, columns, rows)
        if factor.is_categorical or order or column.dtype == object:
            coded[factor.name] = _categorical(factor.name, column, order)
            if not (factor.is_categorical or order):
                _refuse_near_twins(factor.name, coded[factor.name].categories)
        else:
            numeric[factor.name] = column
    sizes = {name: len(values.categories) for name, values in coded.items()}
    if sum(np.prod([sizes.get(f.name, 1.0) for f in term]) for term in formula.terms) > 2 * MOST_COEFFICIENTS:
        levels = listing(f"{name} has {size} levels" for name, size in sizes.items())
        raise DataError(
            f"a formula may have about {MOST_COEFFICIENTS} coefficients; {levels or 'this has more'}"
        )
    if coded:
        return _coded_columns(formula, numeric | coded)
    matrix = np.ones((len(formula.terms), len(rows.numbers)))
    for column, term in zip(matrix, formula.terms, strict=True):
        for factor in term:
            column *= numeric[factor.name]
    return [":".join(factor.name for factor in term) or "Intercept" for term in formula.terms], matrix


def _categorical(name: str, column: np.ndarray, order: list[Any] | None) -> Any:
    import pandas

    def label(value: Any) -> str:
        return str(value) if column.dtype == object else str(float(value)).removesuffix(".0")

    values, codes = np.unique(column, return_inverse=True)
    result = pandas.Categorical.from_codes(codes, list(map(label, values)))
    if len(values) == 1:
        raise DataError(f"the factor {name} has only one level, {label(values[0])}")
    if order is None:
        return result
    return result.reorder_categories([level for level in map(label, order) if level in result.categories])


def _refuse_near_twins(name: str, levels: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        twin = seen.setdefault(
            " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip("."), level
        )
        if twin != level:
            raise DataError(
                f"{name} has the labels {twin!r} and {level!r}. "
                f"Spell them alike or, if they differ, write C({name})"
            )


def _coded_columns(formula: Formula, factors: Mapping[str, Any]) -> tuple[list[str], np.ndarray]:
    import pandas
    from formulaic import SimpleFormula
    from formulaic.parser import types

    one = types.Factor("1", eval_method="literal")
    terms = [
        types.Term([types.Factor(factor.name, eval_method="lookup") for factor in term] or [one])
        for term in formula.terms
    ]
    matrix = SimpleFormula(terms).get_model_matrix(
        pandas.DataFrame(factors), context={}, output="numpy", na_action="ignore"
    )
    return list(matrix.model_spec.column_names), np.array(matrix, dtype=float).T.copy()
