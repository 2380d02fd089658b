"""A model with one parameter, as nodes: its range, its estimate and its derivatives."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import sympy
from sympy import Add, Dummy, Expr, S, Symbol

from symasym.algebra.exact import ExactField
from symasym.algebra.special import Phi
from symasym.algebra.taylor import derivative_table
from symasym.codegen import control
from symasym.codegen.asymptotic import with_normal_tails, with_stirling_series, without_overflow
from symasym.codegen.bessel import with_bessel_series
from symasym.codegen.care import (
    careful,
    with_joined_powers,
    with_joined_zeros,
    with_paired_logarithms,
    with_stable_roots,
    without_high_powers,
)
from symasym.codegen.estimate import climb_routine, estimate_routine
from symasym.codegen.functions import is_finite
from symasym.codegen.graph import Graph, Node, Routine
from symasym.codegen.lowering import Nodes
from symasym.codegen.naming import identifiers
from symasym.codegen.pieces import EPS
from symasym.codegen.removable import bridged
from symasym.codegen.rounding import magnitude
from symasym.models.domain import positive_parts, real_range, switches
from symasym.models.model import ORDER, Model

Table = Callable[[int, int], Node]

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
        self,
        model: Model,
        estimate: Expr | None,
        exact: bool,
        arguments: Sequence[str] = ("y", "theta"),
        is_multimodal: bool = False,
    ) -> None:
        self.model, self.exact, self.is_multimodal = model, exact, is_multimodal
        self.variable, (self.parameter,) = model.variable, model.parameters
        self.y_name, self.theta_name = arguments
        self.names_n = model.log_density.has(ORDER)
        self.ranges = {symbol: self._range(symbol) for symbol in (self.variable, self.parameter)}
        whole = self._log_density()
        self.terms = with_paired_logarithms(list(_terms(whole, self.parameter)), self.parameter)
        self.start = model.fix(model.start[self.parameter]) if self.parameter in model.start else None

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
        score = Add(*self.terms).diff(self.parameter)
        self.is_location = not score.xreplace({self.variable: self.parameter + _Y}).has(self.parameter)
        """Then θ̂ = y + θ̂(0), and the two parts are kept apart, so that a large y costs no accuracy."""
        self.closed_form = None if estimate is None else self._stable_estimate(model.fix(estimate), whole)
        self.is_solved = self.closed_form is None and not self.is_location
        """Whether each y needs Newton's method."""
        self.log_likelihood = cache(
            lambda order: self._bridged(with_joined_zeros(self.terms, self.parameter), order)
        )

    def _log_density(self) -> Expr:
        whole = careful(self.model.fixed_log_density)
        if self.ranges[self.variable][0].is_nonnegative:
            whole = without_high_powers(whole, self.variable)
            if self.ranges[self.parameter][0].is_nonnegative:
                whole = with_joined_powers(whole, self.variable, self.parameter)
        return whole

    def _stable_estimate(self, estimate: Expr, whole: Expr) -> Expr | None:
        """θ̂, less y in a location model. None if Newton's method will do better."""
        if not all(whole.has(part) for part in Add(*self.terms).atoms(sympy.log)):
            return None  # the closed form has the same cancellation as the logarithms that were paired
        if any(part.has(self.parameter) and part.has(*self.constants) for part in switches(whole)):
            return None  # every piece would be expanded at the closed form, even one with its kink there
        if self.is_location:
            estimate = ExactField().constant(estimate - self.variable).expression()
            if estimate.has(self.variable):
                return None
        return with_stable_roots(self._bridged(estimate, 0))

    def _range(self, symbol: Symbol) -> tuple[Expr, Expr]:
        pairs = zip(
            map(self.model.fix, self.model.bounds(symbol)), real_range(self.model, symbol), strict=True
        )
        low, high = (real if given.is_number else given for given, real in pairs)
        return low, high

    def _conditions(self, whole: Expr) -> list[Expr]:
        """What must be positive, beyond the numeric ends of the ranges, for the log-density to be real."""
        signed = {
            symbol: Dummy(positive=True) if low.is_nonnegative else Dummy(real=True)
            for symbol, (low, _) in self.ranges.items()
        }
        covered = [{self.variable}, {self.parameter}, set()]
        parts = {part for part in positive_parts(whole) if part.free_symbols not in covered}
        parts = {part for part in parts if not part.xreplace(signed).is_nonnegative}
        for symbol, (low, high) in self.ranges.items():
            parts |= {gap for gap, end in ((symbol - low, low), (high - symbol, high)) if not end.is_number}
        return sorted(parts, key=sympy.default_sort_key)

    def _bridged(self, expr: Expr, order: int) -> Expr:
        expr = without_overflow(expr, self.parameter) if order else expr
        for symbol in (self.parameter, self.variable, *self.constants):
            expr = bridged(expr, symbol, 0 if symbol in self.constants else order)
        expr = with_normal_tails(with_stirling_series(expr, self.parameter), self.parameter)
        return with_bessel_series(expr, self.parameter, order)

    def routine(
        self, name: str, leading: Sequence[str], body: Callable[..., Sequence[Any]], summary: str
    ) -> Routine:
        """A routine of some values and then the constants. `body` takes a `Scope` and those values."""

        def outputs(*values: Node) -> Sequence[Any]:
            return body(Scope(self, values[0].graph, values[len(leading) :]), *values[: len(leading)])

        return control.routine(name, (*leading, *self.constant_names), self.exact, outputs, summary)

    @cached_property
    def climber(self) -> Routine:
        return climb_routine(self)

    @cached_property
    def solver(self) -> Routine:
        """θ̂ as a function of y, where it has no closed form."""
        return estimate_routine(self)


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
        return self.likelihood.ranges[symbol][0] is S.Zero and not self.likelihood.is_location

    def unit(self, symbol: Symbol, at: Node) -> Node:
        """A positive quantity is measured in units of itself, so that no derivative overflows at 1e-100."""
        return at if self.is_relative(symbol) else self.graph.one

    def _centred(self, theta: Node, y: Node) -> tuple[Node, Node]:
        return theta - self.origin(y), y - self.origin(y)

    def derivatives(self, theta: Node, y: Node, order: int, theta_unit: Node | None = None) -> Table:
        """The log-likelihood's derivatives by θ and y, each in its `unit`, accurate through that order."""
        model, (theta, y) = self.likelihood, self._centred(theta, y)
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

    def search_range(self, y: Node) -> tuple[Node, Node]:
        """Where to look for θ̂ less the origin."""
        model, graph = self.likelihood, self.graph
        if model.is_location and not sympy.Tuple(*model.ranges[model.parameter]).has(model.variable):
            return -graph.inf, graph.inf
        return self.bounds(model.parameter, y)

    def _holds(self, condition: Expr, theta: Node | None, y: Node) -> Node:
        value = self.value(condition, theta, y)  # NaN passes, since 0/0 is a removable singularity
        may_underflow = condition.has(Phi, sympy.erf, sympy.exp)
        return ~(value < 0 if may_underflow else value <= 0)

    def support(self, theta: Node, y: Node) -> list[Node]:
        """The tests that tie θ to y or to the constants."""
        conditions = self.likelihood.conditions
        return [self._holds(part, theta, y) for part in conditions if part.has(self.likelihood.parameter)]

    def in_range(self, theta: Node | None, y: Node) -> list[Node]:
        """The tests of the point and the constants. Without θ, those that do not involve it."""
        model, tests = self.likelihood, []
        for symbol in (*model.constants, model.variable, *[model.parameter] * (theta is not None)):
            low, high = (
                self.value(end, None, y) if end.is_number else side * self.graph.inf
                for end, side in zip(model.ranges[symbol], (-1, 1), strict=True)
            )
            at = self.value(symbol, theta, y)
            tests += [is_finite(at)] if high is self.graph.inf and low is -high else [low < at, at < high]
        tests += [self._holds(part, None, y) for part in model.conditions if not part.has(model.parameter)]
        return tests if theta is None else tests + self.support(theta, y)

    def origin(self, y: Node) -> Node:
        return y if self.likelihood.is_location else self.graph.zero

    def estimate(self, y: Node) -> Node:
        """θ̂ less the origin. A closed form is given as it is, even where it is out of range."""
        model = self.likelihood
        if model.closed_form is None:
            found = self.graph.call(model.solver, y - self.origin(y), *self.constants)[0]
        else:
            found = self.value(model.closed_form, None, y)
        return found.named("shift" if model.is_location else "estimate")

    def magnitude(self, theta: Node, y: Node) -> Node:
        """About how large the log-likelihood's rounding error is, in units of the precision."""
        model, (theta, y) = self.likelihood, self._centred(theta, y)
        return magnitude(model.log_likelihood(2), self._nodes({model.parameter: theta, model.variable: y}))


@lru_cache(maxsize=64)
def _moved(expr: Expr, rule: tuple[tuple[Symbol, Expr], ...]) -> Expr:
    return expr.xreplace(dict(rule))
