"""Expectations and probabilities under a model at given values, by quadrature or summation.

The support is mapped to the whole line so that every tail dies out exponentially, and the panels are laid
out from the mode at the density's own scale. Where the log-density is not real, the density is zero.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from flint import arb
from sympy import Add, Expr, Rational, Symbol

from symasym.algebra.balls import ball, precision, to_ball, to_float
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.zeros import Ball
from symasym.errors import ModelError
from symasym.models.bulk import Line, Mode, modes
from symasym.models.domain import kinks, real_range
from symasym.models.inputs import as_expression
from symasym.models.integration import BITS, Divergence, integrate
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.printer import write_expression

_PRECISIONS = (BITS, 4 * BITS, 32 * BITS)
_ASIDE = Rational(1, 2**70)
_BESIDE_ZERO = arb((1, -(10**6)))
_MOST_LOST_BITS = 2**16
_SHORT_SUM = 400
_WINDOW = 60
"""Whole numbers this near the mode or an end are summed one by one."""


class NotIntegrable(ModelError):
    """The density has no finite integral over the range."""


class InfiniteExpectation(ModelError):
    """An expectation is infinite, or past the effort allowed."""


class Distribution:
    """The distribution of a model's variable, given a value for every other name that `at` leaves free.

    The density is divided by its `mass`, so constant terms may be left out of it. Results are balls whose
    midpoints are good to about 14 digits.
    """

    def __init__(self, model: Model, values: Mapping[Symbol, Any] | None = None) -> None:
        self.model = model
        given = {key: as_expression(value, str(key)) for key, value in (values or {}).items()}
        self.values = {key: value for key, value in (dict(model.at) | given).items() if key != model.variable}
        ends = model.bounds(model.variable)
        needed = model.log_density.free_symbols.union(*(end.free_symbols for end in ends)) - {model.variable}
        if free := sorted(str(key) for key in needed if not self.values.get(key, key).is_number):
            raise ModelError(f"quadrature needs a value for {', '.join(free)}: give --at {free[0]}=VALUE")
        self.support = real_range(model, model.variable, self.values)
        try:
            substitute(model.log_density, self.values)
        except ModelError:  # a removable singularity, such as θ/sin θ at 0: step aside by far less than shows
            self.values |= {key: self.values[key] + _ASIDE for key in model.parameters}
        self._kinks = [] if model.discrete else kinks(model, self.values)
        self._log_density = name_logarithms(model.log_density)
        self._peak = arb.neg_inf()
        self._fixed: dict[int, dict[Expr, Ball]] = {}

    @cached_property
    def mass(self) -> Ball:
        return self._totals([], *self.support)[0]

    def expect(self, exprs: Sequence[Expr]) -> list[Ball]:
        """The expectation of each expression."""
        self.mass, *totals = self._totals(exprs, *self.support)
        with precision(BITS):
            return [total / self.mass for total in totals]

    def probability(self, low: Any = "-inf", high: Any = "inf") -> float:
        """Pr(low ≤ Y ≤ high), with its relative accuracy kept far into a tail."""
        low = max(as_expression(low, "low"), self.support[0])
        high = min(as_expression(high, "high"), self.support[1])
        if low > high or (low == high and not self.model.discrete):
            return 0.0
        mass = self.mass
        return min(1.0, to_float(self._totals([], low, high, may_vanish=True)[0] / mass))

    def _totals(self, exprs: Sequence[Expr], low: Expr, high: Expr, may_vanish: bool = False) -> list[Ball]:
        y = self.model.variable
        shown = f"{y} from {write_expression(low)} to {write_expression(high)}"
        try:
            with precision(BITS):
                totals = (self._sum if self.model.discrete else self._integral)(exprs, low, high)
        except Divergence as error:
            if error.index and self.mass:
                raise InfiniteExpectation(f"an expectation over {shown} does not converge") from None
            totals = [arb.nan()]
        if not (totals[0] > 0 or (may_vanish and totals[0] == 0)):
            verb = "sum" if self.model.discrete else "integrate"
            raise NotIntegrable(
                f"the density does not {verb} over {shown}; give its support with --range {y}=LOW,HIGH"
            )
        return totals

    def _integral(
        self,
        exprs: Sequence[Expr],
        low: Expr,
        high: Expr,
        weight: Callable[[Ball], Ball] = lambda _: 1,
        breaks: Sequence[Any] = (),
        extra: Sequence[Ball] = (),
    ) -> list[Ball]:
        line = Line(low, high)
        (centre, width), *others = self._modes(line)
        stretched = line.is_whole

        def integrand(v: Ball) -> list[Ball]:
            u = centre + width * (v.sinh() if stretched else v)
            factor = line.slope(u) * width * (v.cosh() if stretched else 1) * weight(line.point(u))
            return [
                factor * term for term in self._terms(exprs, lambda: line.point(u.mid()), line.lost_bits(u))
            ]

        reach = 12 if stretched else 17 + max(0, round(-math.log2(float(width))))
        edges = [arb(0), *(arb(2) ** k for k in range(reach))]
        cuts = [line.place(to_ball(point)) for point in (*breaks, *self._kinks) if low < point < high]
        cuts += [mode.centre + k * mode.width for mode in others for k in (-16, -4, -1, 0, 1, 4, 16)]
        cuts = [(cut - centre) / width for cut in cuts]
        cuts = [(cut.asinh() if stretched else cut).mid() for cut in cuts]
        return integrate(
            integrand, [edges, [-edge for edge in edges]], cuts, extra or [arb(0)] * (1 + len(exprs))
        )

    def _sum(self, exprs: Sequence[Expr], low: Expr, high: Expr) -> list[Ball]:
        low, high = low if low.is_infinite else -(-low // 1), high if high.is_infinite else high // 1

        def total(weights: Mapping[int, Ball]) -> list[Ball]:
            rows = [[w * term for term in self._terms_at_count(exprs, k)] for k, w in weights.items()]
            return [sum(row[k] for row in rows) + arb(0) for k in range(1 + len(exprs))]

        if high - low < _SHORT_SUM:
            self._peak = arb.neg_inf()
            return total(dict.fromkeys(range(low, high + 1), 1))
        # A smooth function's sum over the whole numbers is its integral (Poisson's summation formula).
        # Smooth windows take out the places where the terms may change quickly, and those are summed.
        line = Line(low, high)
        centres = {int(end) for end in (low, high) if end.is_finite}
        centres |= {int(line.point(mode.centre).mid().floor().unique_fmpz()) for mode in self._modes(line)}

        def outside(x: Ball) -> Ball:
            return math.prod(((_WINDOW * 0.6 - abs(x - centre)) / 3).erfc() / 2 for centre in centres)

        near = {k for c in centres for k in range(max(c - _WINDOW, low), min(c + _WINDOW, high) + 1)}
        breaks = [centre + third * _WINDOW // 3 for centre in centres for third in (-3, -2, -1, 1, 2, 3)]
        return self._integral(
            exprs, low, high, outside, breaks, total({k: 1 - outside(arb(k)) for k in near})
        )

    def _modes(self, line: Line) -> list[Mode]:
        def height(u: Ball) -> Ball:
            found = self._values_at(lambda: line.point(u), lost_bits=line.lost_bits(u))
            return found[0] + line.slope(u).log() if found else arb.neg_inf()

        shifts = [part.as_coeff_Add()[0] for part in self.model.log_density.atoms(Add)]
        hints = {*self.values.values(), *(side * c for c in shifts if abs(c) > 10 for side in (-1, 1))}
        self._peak = arb.neg_inf()
        found = modes(height, line, map(to_ball, hints))
        self._peak = height(found[0].centre).mid()
        return found

    def _terms_at_count(self, exprs: Sequence[Expr], count: int) -> list[Ball]:
        try:
            return self._terms(exprs, arb(count).mid)
        except Divergence as error:
            if count or not error.index:
                raise
            return self._terms(exprs, _BESIDE_ZERO.mid)  # the limit of a derivative such as y^θ log y

    def _terms(self, exprs: Sequence[Expr], point: Callable[[], Ball], lost_bits: int = 0) -> list[Ball]:
        """The density, and the density times each expression."""
        found = self._values_at(point, exprs, lost_bits)
        if found is None:
            return [arb(0)] * (1 + len(exprs))
        log_density, *values = found
        if log_density.mid() > 1e15:
            raise Divergence(0)
        density = log_density.mid().exp()
        terms = [density, *(density * value.mid() for value in values)]
        outgrows = log_density < self._peak - 1e4 and any(abs(term) > self._peak.exp() for term in terms)
        if outgrows or not all(value.is_finite() for value in values):
            raise Divergence(len(exprs))
        return terms

    def _values_at(
        self, point: Callable[[], Ball], exprs: Sequence[Expr] = (), lost_bits: int = 0
    ) -> list[Ball] | None:
        """The log-density and the expressions, or None where the density is zero or too small to count.

        The precision is raised where the point is close to an end, or where terms cancel.
        """
        if lost_bits > _MOST_LOST_BITS:
            raise Divergence(0)
        for base in _PRECISIONS:
            bits = base + lost_bits // BITS * BITS + BITS * (lost_bits > 40)
            with precision(bits):
                known = self._constants(bits) | {self.model.variable: point()}
                log_density = ball(self._log_density, known)
                if log_density < self._peak - 1e9:
                    return None
                values = [ball(expr, known) for expr in exprs] if log_density.is_finite() else []
            is_low = log_density < self._peak - 200
            is_accurate = log_density.rad() < 1e-20 * max(1, abs(log_density.mid()) * 1e-6)
            if is_accurate and all(value.rad() < 1e-20 * (abs(value.mid()) + 1e-10) for value in values):
                return [log_density, *values]
            if is_low and base > BITS:
                return None
        return [log_density, *values] if log_density.rad() < 1 else None

    def _constants(self, bits: int) -> dict[Expr, Ball]:
        if bits not in self._fixed:
            known = {key: to_ball(value) for key, value in self.values.items()}
            ball(self._log_density, known)
            self._fixed[bits] = {part: v for part, v in known.items() if not part.has(self.model.variable)}
        return self._fixed[bits]
