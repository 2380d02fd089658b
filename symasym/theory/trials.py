"""Trial values for the names that a model leaves free, at which symbolic results are chosen and checked."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random

from sympy import Expr, Rational, S, Symbol

from symasym.errors import ModelError
from symasym.models.domain import point_inside, real_range
from symasym.models.inputs import Bounds
from symasym.models.model import ORDER, Model

Witness = dict[Symbol, Expr]
"""Typical values for the symbols that are free."""

_TRIALS, _ORDINARY_TRIALS = 48, 8
# A prime denominator keeps the values off special points.
_SIZES = [Rational(p, 101) for p in (137, 61, 283, 37, 523, 173, 13, 947, 83)]


@lru_cache(maxsize=256)
def range_of(model: Model, name: Symbol) -> Bounds:
    """The range of a name, as far as it can be told without values for the others."""
    low, high = real_range(model, name)
    return (max(low, S.Zero) if name == ORDER else low), high


def trial_values(
    model: Model, names: Sequence[Symbol], given: Mapping[Symbol, Expr] | None = None
) -> Iterator[Witness]:
    """Values of the names in their ranges, the same on every run, each set together with `given`.

    The first are small and positive. Later ones have either sign, and the sizes of the model's numbers.
    """
    random, is_found = Random(0), False
    numbers = model.fixed_log_density.atoms(Rational) | {one for one in model.at.values() if one.is_Rational}
    scales = sorted({Rational(1, 30), Rational(30), *(abs(number) for number in numbers if number)})

    def draw(trial: int, place: int, name: Symbol, low: Expr, high: Expr) -> Expr:
        size = random.choice(_SIZES) + Rational(place, 977) if trial else _SIZES[place % len(_SIZES)]
        if name == ORDER:
            size *= 9
        elif trial >= _ORDINARY_TRIALS and random.random() < 0.6:
            size *= random.choice(scales)
        is_negative = trial % 2 if name == model.variable else trial > 1 and random.random() < 0.5
        return point_inside(low, high, size) * (-1 if is_negative and low == -high else 1)

    for trial in range(_TRIALS if names else 1):
        values = dict(given or {})
        for place, name in enumerate(names):
            ends = range_of(model, name)
            if any(end.free_symbols for end in model.bounds(name)):
                try:
                    ends = real_range(model, name, values)
                except ModelError:  # the range is empty at these values
                    break
            values[name] = draw(trial, place, name, *ends)
        else:
            is_found = True
            yield values
    if not is_found:
        raise ModelError(f"the range of {name} is empty for all the values of the constants that were tried")
