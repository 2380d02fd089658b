"""A model with one parameter, as nodes: its range, its estimate and its derivatives."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import sympy
from sympy import Add, Dummy, Expr, S, Symbol

from symasym.algebra.special import log_besseli, log_besselk, log_Phi, softplus
from symasym.algebra.taylor import derivative_table
from symasym.codegen import control
from symasym.codegen.care import careful
from symasym.codegen.functions import is_finite, select
from symasym.codegen.graph import Graph, Node, Routine
from symasym.codegen.lowering import Nodes
from symasym.codegen.naming import identifiers
from symasym.codegen.removable import EPS, bridged
from symasym.models.domain import positive_parts, real_range
from symasym.models.model import ORDER, Model

Table = Callable[[int, int], Node]

_LOGARITHMS = (sympy.log, sympy.loggamma, softplus, log_Phi, log_besseli, log_besselk)
_THETA, _Y, _THETA_UNIT, _Y_UNIT, _H, _K = (Dummy(name) for name in ("theta", "y", "a", "b", "h", "k"))


def _terms(expr: Expr, theta: Symbol) -> Iterator[Expr]:
    """The terms that involve θ. A factor that is free of θ is multiplied into a sum."""
    for term in Add.make_args(expr):
        factor, rest = term.as_independent(theta, as_Add=False)
        if rest.is_Add and any(not part.has(theta) and part.is_Function for part in rest.args):
            yield from (factor * part for part in _terms(rest, theta))
        elif term.has(theta):
            yield term


class Likelihood:
    """What the routines of one model share. `estimate` is θ̂ in closed form, if it has one."""

    def __init__(
        self, model: Model, estimate: Expr | None, exact: bool, arguments: Sequence[str] = ("y", "theta")
    ) -> None:
        self.model, self.exact = model, exact
        self.variable, (self.parameter,) = model.variable, model.parameters
        self.y_name, self.theta_name = arguments
        self.names_n = model.log_density.has(ORDER)
        whole = careful(model.fixed_log_density)
        self.terms = list(_terms(whole, self.parameter))
        self.start = model.fix(model.start[self.parameter]) if self.parameter in model.start else None
        self.ranges = {symbol: self._range(symbol) for symbol in (self.variable, self.parameter)}

        given = [model.fix(end) for ends in model.range.values() for end in ends]
        used = whole.free_symbols.union(
            *(end.free_symbols for end in given), self.start.free_symbols if self.start else ()
        )
        self.constants = sorted(used - {self.variable, self.parameter}, key=str)
        self.ranges |= {
            c: (model.fix(model.bounds(c)[0]), model.fix(model.bounds(c)[1])) for c in self.constants
        }
        self.constant_names = identifiers([c.name for c in self.constants], arguments)
        self.conditions = self._conditions(whole)
        self.closed_form = None if estimate is None else self._bridged(model.fix(estimate), 0)
        self.log_likelihood = cache(lambda order: self._bridged(Add(*self.terms), order))

    def _range(self, symbol: Symbol) -> tuple[Expr, Expr]:
        pairs = zip(
            map(self.model.fix, self.model.bounds(symbol)), real_range(self.model, symbol), strict=True
        )
        low, high = (real if given.is_number else given for given, real in pairs)
        return low, high

    def _conditions(self, whole: Expr) -> list[Expr]:
        """What must be positive for the log-density to be real, and is not so throughout the ranges."""
        signed = {
            symbol: Dummy(positive=True) if low.is_nonnegative else Dummy(real=True)
            for symbol, (low, _) in self.ranges.items()
        }
        covered = [{self.variable}, {self.parameter}, set()]
        parts = {part for part in positive_parts(whole) if part.free_symbols not in covered}
        return sorted((p for p in parts if not p.xreplace(signed).is_nonnegative), key=sympy.default_sort_key)

    def _bridged(self, expr: Expr, order: int) -> Expr:
        for symbol in (self.parameter, self.variable, *self.constants):
            expr = bridged(expr, symbol, 0 if symbol in self.constants else order)
        return expr

    def routine(
        self, name: str, leading: Sequence[str], body: Callable[..., Sequence[Any]], summary: str
    ) -> Routine:
        """A routine of some values and then the constants. `body` takes a `Scope` and those values."""

        def outputs(*values: Node) -> Sequence[Any]:
            return body(Scope(self, values[0].graph, values[len(leading) :]), *values[: len(leading)])

        return control.routine(name, (*leading, *self.constant_names), self.exact, outputs, summary)

    @cached_property
    def solver(self) -> Routine:
        """θ̂ as a function of y, where it has no closed form."""

        def score(scope: Scope, theta: Node, y: Node) -> list[Node]:
            at, unit = scope.derivatives(theta, y, 2), scope.unit(self.parameter, theta)
            is_real = scope.graph.every(scope.real_where(theta, y, self.parameter))
            length = abs(unit) / scope.graph.apply("sqrt", abs(at(2, 0)))
            return [select(is_real, at(1, 0), scope.graph.nan), at(2, 0) / unit, length]

        summary = "The score, its slope, and the standard error."
        equation = self.routine("score", (self.theta_name, self.y_name), score, summary)

        def solve(scope: Scope, y: Node) -> list[Node]:
            low, high = scope.bounds(self.parameter, y)
            start = select(
                scope.graph.every(scope.in_range(None, y)), scope.first_guess(y, low, high), scope.graph.nan
            )
            found, is_found, _ = control.solve(equation, start, low, high, [y, *scope.constants])
            return [select(is_found, found, scope.graph.nan)]

        return self.routine("estimate", (self.y_name,), solve, "The zero of the score at a maximum, or NaN.")


class Scope:
    """The model inside one routine, where its constants are nodes."""

    def __init__(self, likelihood: Likelihood, graph: Graph, constants: Sequence[Node]) -> None:
        self.likelihood, self.graph, self.constants = likelihood, graph, list(constants)
        self._bound = dict(zip(likelihood.constants, constants, strict=True))
        for symbol, node in self._bound.items():
            self.note_sign(symbol, node)

    def note_sign(self, symbol: Symbol, node: Node) -> None:
        """Let the graph know of a value whose range is positive. Outside it the result is NaN in any case."""
        node.is_unsigned |= bool(self.likelihood.ranges[symbol][0].is_nonnegative)

    def _nodes(self, bindings: dict[Symbol, Node]) -> Nodes:
        return Nodes(self.graph, {EPS: self.graph.apply("eps"), **self._bound, **bindings})

    def value(self, expr: Expr, theta: Node | None, y: Node) -> Node:
        point = {self.likelihood.variable: y} | ({} if theta is None else {self.likelihood.parameter: theta})
        return self._nodes(point).constant(expr)

    def order(self) -> Node:
        """n, in a model that names it."""
        return self._nodes({}).constant(self.likelihood.model.fix(ORDER))

    def is_relative(self, symbol: Symbol) -> bool:
        return self.likelihood.ranges[symbol][0] is S.Zero

    def unit(self, symbol: Symbol, at: Node) -> Node:
        """A positive quantity is measured in units of itself, so that no derivative overflows at 1e-100."""
        return at if self.is_relative(symbol) else self.graph.one

    def derivatives(self, theta: Node, y: Node, order: int, theta_unit: Node | None = None) -> Table:
        """The derivatives of the log-likelihood by θ and y, each in its `unit`, as far as that total order."""
        model = self.likelihood
        moved = {model.parameter: _THETA + _THETA_UNIT * _H, model.variable: _Y + _Y_UNIT * _K}
        units = {
            _THETA_UNIT: theta_unit or self.unit(model.parameter, theta),
            _Y_UNIT: self.unit(model.variable, y),
        }
        nodes = self._nodes({_THETA: theta, _Y: y, **units})
        zero = self.graph.zero
        return cache(
            derivative_table(
                _moved(model.log_likelihood(order), tuple(moved.items())), (_H, _K), (zero, zero), nodes
            )
        )

    def bounds(self, symbol: Symbol, y: Node) -> tuple[Node, Node]:
        low, high = (self.value(end, None, y) for end in self.likelihood.ranges[symbol])
        return low, high

    def real_where(self, theta: Node | None, y: Node, involving: Symbol | None = None) -> Iterator[Node]:
        for condition in self.likelihood.conditions:
            needs_theta = condition.has(self.likelihood.parameter)
            if (theta is not None or not needs_theta) and (involving is None or condition.has(involving)):
                yield ~(self.value(condition, theta, y) <= 0)  # 0/0 is a removable singularity

    def in_range(self, theta: Node | None, y: Node) -> list[Node]:
        """The tests of the point and the constants. Without θ, those that do not involve it."""
        model, tests = self.likelihood, []
        for symbol, ends in sorted(model.ranges.items(), key=lambda item: item[0] not in model.constants):
            if theta is not None or not any(part.has(model.parameter) for part in (symbol, *ends)):
                low, at, high = (self.value(part, theta, y) for part in (ends[0], symbol, ends[1]))
                tests += [is_finite(at)] if ends == (-S.Infinity, S.Infinity) else [low < at, at < high]
        return [*tests, *self.real_where(theta, y)]

    def estimate(self, y: Node) -> Node:
        """θ̂. A closed form is given as it is, even where it is out of range."""
        model = self.likelihood
        if model.closed_form is None:
            return self.graph.call(model.solver, y, *self.constants)[0].named("estimate")
        found = self.value(model.closed_form, None, y)
        return found.named("estimate") if found.args else found

    def first_guess(self, y: Node, low: Node, high: Node) -> Node:
        """The likeliest of the model's start, y itself and a point inside the range."""
        model, graph = self.likelihood, self.graph
        guesses = [control.inside(low, high)]
        if model.start is not None:
            given = self.value(model.start, None, y)
            if model.start.has(model.variable):
                return select((low < given) & (given < high), given, guesses[0])
            guesses.append(given)
        if model.ranges[model.variable] == model.ranges[model.parameter] or model.start is None:
            guesses.append(y)
        best, *others = dict.fromkeys(guesses)
        height = self.derivatives(best, y, 2)(0, 0)
        for guess in others:
            found = self.derivatives(guess, y, 2)(0, 0)
            is_real = graph.every([low < guess, guess < high, *self.real_where(guess, y, model.parameter)])
            is_better = is_real & is_finite(found) & ~(found <= height)
            best, height = select(is_better, guess, best), select(is_better, found, height)
        return best

    def magnitude(self, theta: Node, y: Node) -> Node:
        """About how large the log-likelihood's rounding error is, in units of the precision."""
        total = self.graph.zero
        for term in Add.make_args(self.likelihood.log_likelihood(2)):
            size = self.graph.one
            for factor in sympy.Mul.make_args(term):
                value = self.value(factor, theta, y)
                size *= abs(value) + 1 if isinstance(factor, (*_LOGARITHMS, sympy.Piecewise)) else value
            total += abs(size)
        return total


@lru_cache(maxsize=64)
def _moved(expr: Expr, rule: tuple[tuple[Symbol, Expr], ...]) -> Expr:
    return expr.xreplace(dict(rule))
