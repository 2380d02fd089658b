"""Models from the random variables of sympy.stats."""

from typing import Any

import sympy
from sympy import Expr, Symbol

from symasym.errors import ModelError


def is_random_variable(source: Any) -> bool:
    # Asked by name, because importing sympy.stats is slow.
    return isinstance(source, Expr) and any(
        type(atom).__name__ == "RandomSymbol" for atom in source.atoms(Expr)
    )


def random_variable_keywords(source: Any, variable: Symbol) -> dict[str, Any]:
    """The keyword arguments of the Model for the density of `source`."""
    distribution = getattr(getattr(source, "pspace", None), "distribution", None)
    if distribution is None:
        raise ModelError("give one sympy.stats variable, not an expression in it, or type its density")
    if variable.name in {symbol.name for symbol in distribution.free_symbols}:
        raise ModelError(f"the distribution already uses the name {variable}; choose another variable")
    discrete = not source.pspace.is_Continuous
    y = Symbol(variable.name, real=True)
    if source.pspace.is_Finite:
        density, ends = _finite(distribution, y)
    else:
        density, ends = distribution.pdf(y), (distribution.set.inf, distribution.set.sup)
    # The range says where the density is zero.
    density = density.replace(
        lambda node: isinstance(node, sympy.Piecewise) and len(node.args) == 2 and node.args[1].expr == 0,
        lambda node: node.args[0].expr,
    )
    names = sorted(symbol.name for symbol in density.free_symbols - {y})
    return {
        "name": type(distribution).__name__.removesuffix("Distribution"),
        "density": density,
        "variable": variable,
        "parameters": names if len(names) == 1 else None,
        "discrete": discrete,
        "range": {variable: ends},
    }


def _finite(distribution: Any, y: Symbol) -> tuple[Expr, tuple[Any, Any]]:
    if distribution.is_symbolic:
        return distribution.pmf(y), (distribution.low, distribution.high)
    masses = distribution.dict
    if not all(sympy.sympify(value, strict=True).is_Integer for value in masses):
        raise ModelError("a discrete variable must take whole numbers")
    ends = min(masses), max(masses)
    if ends == (0, 1):
        return masses[1] ** y * masses[0] ** (1 - y), ends
    return distribution.pmf(y), ends
