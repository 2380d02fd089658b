"""The functions and constants that an expression may name."""

from collections.abc import Callable, Container
from typing import Any, NamedTuple

import sympy
from sympy import Add, Expr, Mul, Pow, S, Tuple

from symasym.algebra import special
from symasym.algebra.partials import PREFIX, partials_of
from symasym.algebra.root import root
from symasym.errors import ModelError
from symasym.models.limits import build

CONSTANTS = {
    "pi": sympy.pi,
    "π": sympy.pi,
    "inf": S.Infinity,
    "oo": S.Infinity,
    "EulerGamma": S.EulerGamma,
    "Catalan": S.Catalan,
    "True": S.true,
    "False": S.false,
}


class Signature(NamedTuple):
    make: Callable[..., Any]
    counts: Container[int]
    """How many arguments it takes."""
    plain: bool = True
    """Whether every argument is an ordinary expression, not a list or a condition."""


def _of(function: Any, *counts: int, plain: bool = True) -> Signature:
    return Signature(lambda *args: build(function, args), counts or function._nargs, plain)


def _power(base: Expr, exponent: Expr) -> Expr:
    return build(Pow, [base, exponent])


def _ratio(above: Expr, below: Expr) -> Expr:
    return build(Mul, [above, _power(below, S.NegativeOne)])


def _sum(*terms: Expr) -> Expr:
    return build(Add, terms)


def _difference(first: Expr, *others: Expr) -> Expr:
    return _sum(first, *(build(Mul, [S.NegativeOne, other]) for other in others))


def _log(z: Expr, base: Expr | None = None) -> Expr:
    value = build(sympy.log, [z])
    return value if base is None else _ratio(value, _log(base))


def _log_beta(a: Expr, b: Expr) -> Expr:
    first, second, both = (build(sympy.loggamma, [z]) for z in (a, b, _sum(a, b)))
    return _difference(_sum(first, second), both)


def _log_binomial(n: Expr, k: Expr) -> Expr:
    return _difference(*(build(sympy.loggamma, [_sum(z, S.One)]) for z in (n, k, _difference(n, k))))


def _root(*args: Expr) -> Expr:
    if len(args) == 2:
        return _power(args[0], _power(args[1], S.NegativeOne))
    if not args[1].is_Symbol:
        raise ModelError("write root(expression, name, low, high)")
    return build(root, args)


def _hyper(top: Any, bottom: Any, z: Expr) -> Expr:
    top, bottom = (part if isinstance(part, Tuple) else Tuple(part) for part in (top, bottom))
    if not all(isinstance(arg, Expr) for arg in (*top, *bottom, z)):
        raise ModelError("write hyper([a, ...], [b, ...], z)")
    named = {(1, 1): special.hyp1f1, (2, 1): special.hyp2f1}.get((len(top), len(bottom)))
    return build(named, [*top, *bottom, z]) if named else build(sympy.hyper, [top, bottom, z])


def _piecewise(*pieces: Any) -> Expr:
    for piece in pieces:
        is_pair = isinstance(piece, Tuple) and len(piece) == 2
        if not is_pair or not isinstance(piece[0], Expr) or isinstance(piece[1], Expr | Tuple):
            raise ModelError("write Piecewise((value, condition), ..., (value, True))")
    return build(sympy.Piecewise, pieces)


_SYMPY_NAMES = """
    exp sin cos tan cot sec csc sinc asin acos atan acot asec acsc atan2 sinh cosh tanh coth sech csch
    asinh acosh atanh acoth asech acsch LambertW Abs sign floor ceiling re im Heaviside DiracDelta
    gamma loggamma polygamma lowergamma uppergamma factorial factorial2 binomial rf ff
    RisingFactorial FallingFactorial harmonic betainc betainc_regularized
    erf erfc erfi erfinv erfcinv Ei expint li Si Ci Shi Chi fresnels fresnelc
    besseli besselj besselk bessely airyai airybi airyaiprime airybiprime marcumq
    zeta dirichlet_eta polylog elliptic_k elliptic_e elliptic_f
    legendre hermite laguerre assoc_laguerre chebyshevt chebyshevu gegenbauer jacobi
"""
_SYNONYMS = {
    "ln": "log",
    "abs": "Abs",
    "max": "Max",
    "min": "Min",
    "lgamma": "loggamma",
    "gammaln": "loggamma",
    "betaln": "lbeta",
    "choose": "binomial",
    "Γ": "gamma",
    "Φ": "Phi",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}

FUNCTIONS: dict[str, Signature] = {
    **{name: _of(getattr(sympy, name)) for name in _SYMPY_NAMES.split()},
    **{f.__name__: _of(f) for f in special.Special.__subclasses__() if f.__module__ == special.__name__},
    "log": Signature(_log, (1, 2)),
    "log2": Signature(lambda z: _log(z, S(2)), (1,)),
    "log10": Signature(lambda z: _log(z, S(10)), (1,)),
    "log1p": Signature(lambda z: _log(_sum(S.One, z)), (1,)),
    "expm1": Signature(lambda z: _difference(build(sympy.exp, [z]), S.One), (1,)),
    "logit": Signature(lambda p: _log(_ratio(p, _difference(S.One, p))), (1,)),
    "sqrt": Signature(lambda z: _power(z, S.Half), (1,)),
    "cbrt": Signature(lambda z: _power(z, S.One / 3), (1,)),
    "pow": Signature(_power, (2,)),
    "root": Signature(_root, (2, 4, 5)),
    "beta": _of(sympy.beta, 2),
    "lbeta": Signature(_log_beta, (2,)),
    "lchoose": Signature(_log_binomial, (2,)),
    "digamma": Signature(lambda z: build(sympy.polygamma, [S.Zero, z]), (1,)),
    "trigamma": Signature(lambda z: build(sympy.polygamma, [S.One, z]), (1,)),
    "Max": _of(sympy.Max, *range(2, 9)),
    "Min": _of(sympy.Min, *range(2, 9)),
    "Eq": _of(sympy.Eq, 2),
    "Ne": _of(sympy.Ne, 2),
    "Piecewise": Signature(_piecewise, range(1, 51), plain=False),
    "hyper": Signature(_hyper, (3,), plain=False),
    "meijerg": _of(sympy.meijerg, 3, plain=False),
    "Integral": _of(sympy.Integral, 2, plain=False),  # in the formulas of a fit
}
_WITH_ORDERS = "besseli besselj besselk bessely lowergamma uppergamma betainc betainc_regularized expint zeta"
FUNCTIONS |= {
    PREFIX + function.__name__: _of(partials_of(function), 2 * max(function._nargs))
    for function in (
        *(getattr(sympy, name) for name in f"{_WITH_ORDERS} polygamma polylog marcumq".split()),
        *special.Special.__subclasses__(),
    )
    if max(function._nargs) > 1
}
FUNCTIONS |= {synonym: FUNCTIONS[name] for synonym, name in _SYNONYMS.items()}
