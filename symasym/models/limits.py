"""Building expressions within stated limits.

SymPy evaluates as it builds, so `9^9^9^9` or `gamma(n)` at n = 10^9 would never return. Everything that
comes from a user is therefore put together by `build`, and changed by `substitute`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy
from mpmath.libmp import NoConvergence
from sympy import Add, Basic, Expr, Mul, Pow, Rational, S
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symasym.algebra.balls import evaluate
from symasym.algebra.partials import Partial
from symasym.algebra.root import root
from symasym.algebra.special import Phi, hyp1f1, hyp2f1
from symasym.errors import ModelError

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 50
MAX_DIGITS = 3000
MAX_MODEL_SIZE = 10_000
"""Names, numbers and operations in a log-density, once its named parts are written out."""
MAX_FACTORIAL = 1000
MAX_SPECIAL_ARGUMENT = 10**15
MAX_PAIRED_ARGUMENT = 10**6
MAX_DERIVATIVES = 32
MAX_ORDER = 100
"""For the functions that SymPy evaluates by long sums."""
_SLOW_IN_ORDER = (sympy.polygamma, sympy.expint)
_SLOW_MODULES = ("polynomials", "zeta_functions", "elliptic_integrals")

# Above this, SymPy's closed forms at whole numbers are long sums or huge integers: the call is kept.
_LONGEST_CLOSED_FORM = 20
_FACTORIALS = (sympy.gamma, sympy.factorial, sympy.factorial2, sympy.binomial, sympy.rf, sympy.ff)
_COMPLEX_PARTS = (sympy.re, sympy.im, sympy.arg, sympy.conjugate)
_SYMPY_REFUSALS = (
    TypeError,
    ValueError,
    ArithmeticError,
    AttributeError,
    LookupError,
    NotImplementedError,
    NoConvergence,
)
_TOO_LARGE = f"this number is past the limit of {MAX_DIGITS} digits"


def build(function: Callable[..., Any], args: Sequence[Basic]) -> Any:
    """`function(*args)`, or a ModelError if that is undefined or past a limit."""
    try:
        result = _apply(function, args)
    except ModelError:
        raise
    except _SYMPY_REFUSALS as error:
        raise ModelError("this is not defined for these arguments") from error
    parts = [factor for term in Add.make_args(result) for factor in Mul.make_args(term)]
    if S.NaN in parts or S.ComplexInfinity in parts or isinstance(result, sympy.AccumBounds):
        raise ModelError("this has no value: it divides by zero or meets a pole")
    if any(_digits(part) >= MAX_DIGITS for part in parts if part.is_Rational):
        raise ModelError(_TOO_LARGE)
    return result


def substitute(expr: Expr, values: Mapping[Any, Expr]) -> Expr:
    """`expr.xreplace(values)` within the limits. It leaves loggamma(10^6) as it is written."""
    done: dict[Basic, Basic] = dict(values)

    def visit(node: Basic) -> Basic:
        if node not in done:
            if bound := values.keys() & getattr(node, "bound_symbols", ()):
                return substitute(node, {key: values[key] for key in values.keys() - bound})
            args = [visit(arg) for arg in node.args]
            done[node] = node if tuple(args) == node.args else build(node.func, args)
        return done[node]

    return visit(expr)


def check_size(expr: Expr, what: str) -> None:
    """Refuse an expression that is too large or too deep. Shared parts are counted without being walked."""
    measured: dict[Basic, tuple[int, int]] = {}

    def measure(node: Basic, level: int) -> tuple[int, int]:
        if node not in measured and level <= 2 * MAX_NESTING:
            below = [measure(arg, level + 1) for arg in node.args]
            measured[node] = 1 + sum(s for s, _ in below), 1 + max((d for _, d in below), default=0)
        if node not in measured or measured[node][1] > 2 * MAX_NESTING:
            raise ModelError(f"{what} is nested past the limit of {2 * MAX_NESTING} operations")
        return measured[node]

    if measure(expr, 0)[0] > MAX_MODEL_SIZE:
        raise ModelError(f"{what} is past the limit of {MAX_MODEL_SIZE} names, numbers and operations")


def _apply(function: Any, args: Sequence[Any]) -> Any:
    if function in (Add, Mul):
        _check_digits(sum(_digits(arg.as_coeff_Mul()[0]) for arg in args if function is Mul) / 10)
        if function is Mul:
            _check_roots([factor for arg in args for factor in Mul.make_args(arg)])
        return function(*args)
    if function is Pow:
        _check_power(*args)
        # SymPy would multiply the base out, to look at its imaginary part.
        powers = () if args[1].is_Atom else args[0].atoms(Pow)
        if any(power.exp.is_Integer and abs(power.exp) > _LONGEST_CLOSED_FORM for power in powers):
            return Pow(*args, evaluate=False)
    elif function is sympy.exp or _is(function, HyperbolicFunction):
        _check_exponential(args[0])
    elif function is sympy.erfc and args[0].could_extract_minus_sign():
        return 2 * Phi(-sympy.sqrt(2) * args[0])  # SymPy would write 2 - erfc(z), which loses the tail
    elif function is sympy.Abs:
        # SymPy takes plain symbols to be complex, and would write abs(exp(y)) as exp(re(y)).
        result = function(*args)
        return function(*args, evaluate=False) if result.has(*_COMPLEX_PARTS) else result
    elif _is(function, sympy.Function) and not _is_elementary(function) and function is not root:
        return _special(function, args)
    return function(*args)


def _is(function: Any, kind: type) -> bool:
    return isinstance(function, type) and issubclass(function, kind)


def _is_elementary(function: Any) -> bool:
    return ".elementary." in function.__module__ or function in (sympy.Heaviside, sympy.DiracDelta)


def _special(function: Any, args: Sequence[Any]) -> Expr:
    if issubclass(function, Partial):
        counts = args[: len(args) // 2]
        if not all(count.is_Integer and count >= 0 for count in counts) or sum(counts) > MAX_DERIVATIVES:
            raise ModelError(
                f"the orders of a derivative are whole numbers, up to a limit of {MAX_DERIVATIVES}"
            )
    sizes = [_magnitude(arg) for arg in args if isinstance(arg, Expr) and arg.is_number]
    largest = max(sizes, default=0)
    if function in _FACTORIALS and len(sizes) == len(args) and largest > MAX_FACTORIAL:
        raise ModelError(
            f"{function.__name__} of a number is past its limit of {MAX_FACTORIAL}; write it with loggamma"
        )
    if largest > MAX_SPECIAL_ARGUMENT:
        raise ModelError(f"an argument of {function.__name__} is past the limit of 10^15")
    if function.__module__.endswith(_SLOW_MODULES) or function in _SLOW_IN_ORDER:
        orders = [arg for arg in (args[:1] if function in _SLOW_IN_ORDER else args) if arg.is_number]
        if any(arg.is_infinite or _magnitude(arg) > MAX_ORDER for arg in orders):
            raise ModelError(f"a number in {function.__name__} is past its limit of {MAX_ORDER}")
    if function in (sympy.rf, sympy.ff) and args[1].is_number and _magnitude(args[1]) > MAX_ORDER:
        raise ModelError(f"this product is past the limit of {MAX_ORDER} factors; write it with loggamma")
    if sum(size > MAX_PAIRED_ARGUMENT for size in sizes) > 1:
        raise ModelError(f"two arguments of {function.__name__} are past the limit of 10^6")
    # mpmath can take for ever over such a number, where FLINT gives up quickly.
    is_costly = len(sizes) == len(args) and (largest > MAX_FACTORIAL or function in (hyp1f1, hyp2f1))
    if is_costly and evaluate(function(*args, evaluate=False), 5) is None:
        raise ModelError(
            "this is not a real number, or its arguments are past the limit of what can be computed"
        )
    coefficients = [number for arg in args for number in arg.atoms(Rational)]
    is_sympys = function.__module__.startswith("sympy.") and function not in (sympy.hyper, sympy.meijerg)
    if is_sympys and any(max(abs(c.p), c.q) > _LONGEST_CLOSED_FORM for c in coefficients):
        return function(*args, evaluate=False)
    return function(*args)


def _check_power(base: Expr, exponent: Expr) -> None:
    if exponent is S.NegativeOne:
        return
    if exponent.is_number and _magnitude(exponent) > MAX_SPECIAL_ARGUMENT and base not in (0, 1):
        raise ModelError("this exponent is past the limit of 10^15")
    # Powers pass into products, and into other powers.
    for factor in Mul.make_args(base):
        inner, power = factor.as_base_exp()
        if isinstance(inner, sympy.Piecewise):
            for piece in inner.args:
                _check_power(piece.expr, power * exponent)
        elif inner is S.Exp1:
            _check_exponential(power * exponent)
        elif inner.is_number and (total := power * exponent).is_number:
            size = _digits(inner) if inner.is_Rational else abs(math.log10(_magnitude(inner) or 1))
            _check_digits(size * _magnitude(total))
            _check_root(inner, total)


def _check_roots(factors: Sequence[Expr]) -> None:
    """Powers of one number merge in a product."""
    totals: dict[Expr, Expr] = {}
    for base, exponent in (factor.args for factor in factors if factor.is_Pow and factor.base.is_Rational):
        totals[base] = totals.get(base, S.Zero) + exponent
    for base, total in totals.items():
        if total.is_number:
            _check_digits(_digits(base) * _magnitude(total))


def _check_root(base: Expr, exponent: Expr) -> None:
    """SymPy writes 12^(p/q) as a q-th root of one integer, which can have about q digits."""
    if not (base.is_Rational and exponent.is_Rational) or exponent.q == 1:
        return
    if _digits(base) > 300:
        raise ModelError("the number under this root is past the limit of 300 digits")
    if _digits(base) * exponent.q > MAX_DIGITS:
        for whole in (base.p, base.q):
            if len(set(sympy.factorint(abs(whole), limit=2**15).values())) > 1:
                raise ModelError(f"written exactly, this power is past the limit of {MAX_DIGITS} digits")


def _check_exponential(argument: Expr) -> None:
    for term in Add.make_args(argument):
        if term.is_number and _magnitude(term) > MAX_SPECIAL_ARGUMENT:
            raise ModelError("this exponent is past the limit of 10^15")
        # SymPy turns c*log(2) into 2^c inside an exponential.
        for product in term.atoms(Mul):
            coefficient, rest = product.as_coeff_Mul()
            for logarithm in rest.atoms(sympy.log):
                _check_power(logarithm.args[0], coefficient)


def _check_digits(digits: float) -> None:
    if digits > MAX_DIGITS:
        raise ModelError(_TOO_LARGE)


def _digits(number: Expr) -> float:
    return math.log10(max(abs(number.p), number.q)) if number.is_Rational else 0.0


def _magnitude(number: Expr) -> float:
    """|number| roughly, kept inside the range of floats; 0 for infinity, which costs nothing to build."""
    if number.is_Rational:
        return float(min(abs(number), S(1e300)))
    size = abs(number.evalf(5)) if number.has(S.ImaginaryUnit) else abs(evaluate(number, 5) or S.Zero)
    return float(min(size, S(1e300))) if size.is_Number and size.is_finite else 0.0
