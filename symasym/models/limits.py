"""Building expressions within stated limits.

SymPy evaluates as it builds, so `9^9^9^9` or `gamma(n)` at n = 10^9 would never return. Everything that
comes from a user is therefore put together by `build`, and changed by `substitute`. They show SymPy only the
top level of each argument (see stand_ins.py), so what is left to limit is the size of exact numbers.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Mul, Pow, Rational, S
from sympy.core.function import Application
from sympy.core.relational import Relational
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.piecewise import ExprCondPair

from symasym.algebra.ball_functions import FUNCTIONS
from symasym.algebra.balls import evaluate, precision, to_ball
from symasym.algebra.partials import Partial
from symasym.algebra.root import root
from symasym.algebra.special import Phi, hyp1f1, hyp2f1
from symasym.errors import ModelError
from symasym.models.stand_ins import Disguise, as_written, leading_sign, rough_value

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
"""For the functions that are evaluated by long sums."""
_SLOW_IN_ORDER = (sympy.polygamma, sympy.expint)
_SLOW_MODULES = ("polynomials", "zeta_functions", "elliptic_integrals")

# Above these, SymPy's closed forms at whole numbers are long sums or huge integers: the call is kept.
_LONGEST_CLOSED_FORM, _LONGEST_IN_SEVERAL_NAMES = 20, 4
_FACTORIALS = (sympy.gamma, sympy.factorial, sympy.factorial2, sympy.binomial, sympy.rf, sympy.ff)
_EVALUATING = (Add, Mul, Pow, Relational, Application)
_COMPLEX_PARTS = (sympy.re, sympy.im, sympy.arg, sympy.conjugate)
_SYMPY_REFUSALS = (TypeError, ValueError, ArithmeticError, AttributeError, LookupError, RuntimeError)
_TOO_LARGE = f"this number is past the limit of {MAX_DIGITS} digits"


def build(function: Any, args: Sequence[Basic]) -> Any:
    """`function(*args)`, or a ModelError if that is undefined or past a limit."""
    try:
        _check_arguments(function, args)
        result = _evaluated(function, args)
    except ModelError:
        raise
    except _SYMPY_REFUSALS as error:
        raise ModelError("this is not defined for these arguments") from error
    parts = [factor for term in Add.make_args(result) for factor in Mul.make_args(term)]
    if any(
        part is S.NaN or part is S.ComplexInfinity or isinstance(part, sympy.AccumBounds) for part in parts
    ):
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


def check_size(expr: Expr, what: str, most: int = MAX_MODEL_SIZE) -> None:
    """Refuse an expression that is too large or too deep. Shared parts are counted without being walked."""
    measured: dict[Basic, tuple[int, int]] = {}

    def measure(node: Basic, level: int) -> tuple[int, int]:
        if node not in measured and level <= 2 * MAX_NESTING:
            below = [measure(arg, level + 1) for arg in node.args]
            measured[node] = 1 + sum(s for s, _ in below), 1 + max((d for _, d in below), default=0)
        if node not in measured or measured[node][1] > 2 * MAX_NESTING:
            raise ModelError(f"{what} is nested past the limit of {2 * MAX_NESTING} operations")
        return measured[node]

    if measure(expr, 0)[0] > most:
        raise ModelError(f"{what} is past the limit of {most} names, numbers and operations")


def check_numbers(expr: Expr, what: str) -> None:
    """Refuse a function of numbers that is not real, or whose argument is too large for later steps."""
    if expr.has(S.ImaginaryUnit):
        raise ModelError(f"{what} is not real: it takes a root or a logarithm of a negative number")
    for call in sympy.postorder_traversal(expr):  # inner calls first, so that each has arguments that passed
        if not (call.is_Function and call.is_number):
            continue
        name = call.func.__name__
        inner = [] if call.func is sympy.log else [arg for arg in call.args if arg.has(sympy.Function)]
        if any(abs(evaluate(arg, 5) or 0) > MAX_SPECIAL_ARGUMENT for arg in inner if isinstance(arg, Expr)):
            raise ModelError(f"in {what}, an argument of {name} is past the limit of 10^15")
        with precision(128):
            has_value = to_ball(call).is_finite()
        can_try_more_digits = all(part.func in FUNCTIONS for part in call.atoms(sympy.Function))  # on FLINT
        if not (has_value or (can_try_more_digits and evaluate(call, 5) is not None)):
            raise ModelError(
                f"{what} is not real: it takes {name} of a number for which that has no real value"
            )


def _evaluated(function: Any, args: Sequence[Any]) -> Any:
    if function in (Add, Mul):
        args = [part for arg in args for part in function.make_args(arg)]
    if function is Mul and len(args) == 2:
        number, total = sorted(args, key=lambda arg: arg.is_Add)
        if number.is_Rational and total.is_Add:  # SymPy multiplies this out
            return build(Add, [build(Mul, [number, term]) for term in total.args])
    if function is sympy.erfc and leading_sign(args[0]) < 1:  # SymPy's 2 - erfc(z) loses the tail
        return build(Mul, [S(2), build(Phi, [build(Mul, [-sympy.sqrt(2), args[0]])])])
    if issubclass(function, Relational):
        gap = rough_value(args[0]) - rough_value(args[1])
        if gap > 0 or gap < 0:
            return function(1 if gap > 0 else -1, 0)
    if function is ExprCondPair:  # SymPy would solve the inequalities of cases inside a condition
        return as_written(function, args)
    if function is root or not issubclass(function, _EVALUATING):
        return function(*args)
    disguise = Disguise(function, args)
    if _has_long_closed_form(function, disguise.args):
        return as_written(function, args)
    result = function(*disguise.args)
    if function is sympy.Abs and result.has(*_COMPLEX_PARTS):  # SymPy takes plain symbols to be complex
        return as_written(function, args)

    def restored(shown: Basic) -> Basic:
        """With the hidden parts put back. Each node that SymPy made on the way is built in its turn."""
        if shown in disguise.originals:
            return disguise.originals[shown]
        parts = tuple(map(restored, shown.args))
        if parts == shown.args:
            return shown
        if shown.func is function and (function not in (Add, Mul, Pow) or set(parts) == set(args)):
            return as_written(function, parts)
        return build(shown.func, parts)

    return restored(result)


def _is_special(function: Any) -> bool:
    is_elementary = ".elementary." in function.__module__ or function in (sympy.Heaviside, sympy.DiracDelta)
    return issubclass(function, sympy.Function) and not is_elementary and function is not root


def _has_long_closed_form(function: Any, args: Sequence[Basic]) -> bool:
    if not (_is_special(function) and function.__module__.startswith("sympy.")):
        return False
    if function in (sympy.hyper, sympy.meijerg):
        return False
    is_in_one_name = len(args) < 3 or all(arg.is_Rational for arg in args[:-1])
    longest = _LONGEST_CLOSED_FORM if is_in_one_name else _LONGEST_IN_SEVERAL_NAMES
    return any(max(abs(c.p), c.q) > longest for arg in args for c in arg.atoms(Rational))


def _check_arguments(function: Any, args: Sequence[Any]) -> None:
    if function is Mul:
        _check_digits(sum(_digits(arg.as_coeff_Mul()[0]) for arg in args) / 10)
    elif function is Pow:
        _check_power(*args)
    elif function is sympy.exp or issubclass(function, HyperbolicFunction):
        _check_exponent(*Add.make_args(args[0]))
    elif _is_special(function):
        _check_special(function, args)


def _check_special(function: Any, args: Sequence[Any]) -> None:
    """Later steps need the values of special functions, which at such arguments take too long."""
    if issubclass(function, Partial):
        counts = args[: len(args) // 2]
        if not all(count.is_Integer and count >= 0 for count in counts) or sum(counts) > MAX_DERIVATIVES:
            raise ModelError(
                f"the orders of a derivative are whole numbers, up to a limit of {MAX_DERIVATIVES}"
            )
    sizes = [_magnitude(arg) for arg in args]
    if function in _FACTORIALS and max(sizes) > MAX_FACTORIAL and all(arg.is_number for arg in args):
        raise ModelError(
            f"{function.__name__} of a number is past its limit of {MAX_FACTORIAL}; write it with loggamma"
        )
    if max(sizes) > MAX_SPECIAL_ARGUMENT:
        raise ModelError(f"an argument of {function.__name__} is past the limit of 10^15")
    if function.__module__.endswith(_SLOW_MODULES) or function in _SLOW_IN_ORDER:
        orders = args[:1] if function in _SLOW_IN_ORDER else args
        if any(arg in (S.Infinity, S.NegativeInfinity) or _magnitude(arg) > MAX_ORDER for arg in orders):
            raise ModelError(f"a number in {function.__name__} is past its limit of {MAX_ORDER}")
    if function in (sympy.rf, sympy.ff) and sizes[1] > MAX_ORDER:
        raise ModelError(f"this product is past the limit of {MAX_ORDER} factors; write it with loggamma")
    if sum(size > MAX_PAIRED_ARGUMENT for size in sizes) > 1:
        raise ModelError(f"two arguments of {function.__name__} are past the limit of 10^6")
    is_costly = function in FUNCTIONS and (max(sizes) > MAX_FACTORIAL or function in (hyp1f1, hyp2f1))
    is_known = is_costly and all(rough_value(arg).is_finite() for arg in args)
    if is_known and evaluate(as_written(function, args), 5) is None:
        raise ModelError(
            "this is not a real number, or its arguments are past the limit of what can be computed"
        )


def _check_power(base: Expr, exponent: Expr) -> None:
    if base not in (S.Zero, S.One):
        _check_exponent(exponent)
    if isinstance(base, sympy.Piecewise) and _magnitude(exponent) > _LONGEST_CLOSED_FORM:
        for piece in base.args:  # later steps raise each piece
            build(Pow, [piece.expr, exponent])
    if not (base.is_Rational and exponent.is_Rational) or exponent is S.NegativeOne:
        return
    _check_digits(_digits(base) * _magnitude(exponent))
    if exponent.q > 1 and _digits(base) > 300:
        raise ModelError("the number under this root is past the limit of 300 digits")
    # SymPy writes 12^(p/q) as a q-th root of one integer, which can have about q digits.
    if exponent.q > 1 and exponent.q > MAX_DIGITS / max(_digits(base), 0.1):
        for whole in (base.p, base.q):
            if len(set(sympy.factorint(abs(whole), limit=2**15).values())) > 1:
                raise ModelError(f"written exactly, this power is past the limit of {MAX_DIGITS} digits")


def _check_exponent(*terms: Expr) -> None:
    if any(_magnitude(term) > MAX_SPECIAL_ARGUMENT for term in terms):
        raise ModelError("this exponent is past the limit of 10^15")


def _check_digits(digits: float) -> None:
    if digits > MAX_DIGITS:
        raise ModelError(_TOO_LARGE)


def _digits(number: Expr) -> float:
    return math.log10(max(abs(number.p), number.q)) if number.is_Rational else 0.0


def _magnitude(number: Basic) -> float:
    """|number| roughly. 0 for infinity, which costs nothing to build, and for what has no quick value."""
    value = rough_value(number)
    return min(abs(float(value.mid())), 1e300) if value.is_finite() else 0.0
