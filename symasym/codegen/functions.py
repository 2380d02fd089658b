"""SymPy's functions on nodes, each in a form that neither overflows nor cancels."""

from collections.abc import Callable
from math import factorial

from symasym.codegen.graph import Node, Operand


def primitive(name: str) -> Callable[..., Node]:
    return lambda *args: next(arg for arg in args if isinstance(arg, Node)).graph.apply(name, *args)


log1p, expm1, sinh, asinh = map(primitive, ("log1p", "expm1", "sinh", "asinh"))
ndtr, log_ndtr, lgamma = map(primitive, ("ndtr", "log_ndtr", "lgamma"))
minimum, maximum, copysign = map(primitive, ("min", "max", "copysign"))


def select(test: Node, yes: Operand, no: Operand) -> Node:
    return test.graph.select(test, yes, no)


def is_finite(x: Node) -> Node:
    return abs(x) < x.graph.inf


def sign(x: Node) -> Node:
    return select(x > 0, 1, select(x < 0, -1, x))


def direction(x: Node) -> Node:
    """The sign of a value that is not zero."""
    factor, rest = x.split()
    return x.graph.number(1 if factor > 0 else -1) if rest.is_unsigned else copysign(x.graph.one, x)


def exp(x: Node) -> Node:
    factor, rest = x.split()
    if rest.is_call_of("log") and factor in (-2, -1, 1, 2):
        return rest.args[0] ** int(factor)
    return x.graph.apply("exp", x)


def _beyond_one(x: Node) -> Node | None:
    """u, if x was formed as 1 + u."""
    factor, rest = x.split()
    return rest.args[0] * factor if rest.op == "add" and rest.args[1].equals(1 / factor) else None


def log(x: Node) -> Node:
    graph, (factor, rest) = x.graph, x.split()
    if rest.is_call_of("exp") and factor > 0:
        return rest.args[0] + log(graph.number(factor))
    if rest.is_call_of("ndtr") and factor > 0:
        return log_ndtr(rest.args[0]) + log(graph.number(factor))
    if rest.is_call_of("expm1") and abs(factor) == 1:
        z = rest.args[0]
        below = -abs(z)
        found = select(below > -1, graph.apply("log", -expm1(below)), log1p(-exp(below)))
        return select(z > 0, z + found, graph.nan) if factor > 0 else select(z <= 0, found, graph.nan)
    if rest.op == "div" and rest.args[0] is graph.one and factor == 1:
        return -log(rest.args[1])
    excess = _beyond_one(x)
    return graph.apply("log", x) if excess is None else log1p(excess)


def sqrt(x: Node) -> Node:
    graph, (factor, rest) = x.graph, x.split()
    if factor > 0 and rest.op == "mul" and rest.args[0] is rest.args[1]:
        return abs(rest.args[0]) * graph.apply("sqrt", factor)
    return graph.apply("sqrt", x)


def power(base: Node, exponent: Node) -> Node:
    if exponent.op == "number" and exponent.data.denominator <= 2 and abs(exponent.data) <= 64:
        whole, half = divmod(abs(exponent.data), 1)
        found = base**whole * sqrt(base) if half else base**whole
        return found if exponent.data > 0 else 1 / found
    if exponent.op == "number" and not base.is_call_of("exp"):
        return base.graph.apply("pow", base, exponent)
    # The logarithm is nearly always needed as well, and this form keeps log1p and expm1 within reach.
    return exp(exponent * log(base))


def log1p_over(x: Node) -> Node:
    """log(1 + x)/x, which is 1 at 0."""
    return select(abs(x) > 0, log1p(x) / x, 1 + x)


def _polygamma(order: Node, x: Node) -> Node:
    if order.equals(0):
        return x.graph.apply("psi", x)
    if order.op != "number" or order.data.denominator != 1 or order.data < 0:
        return x.graph.nan
    k = int(order.data)
    x = select(x > -1000, x, x.graph.nan)  # the libraries add up one term for each unit below 0
    return x.graph.apply("power_sum", k + 1, x) * ((-1) ** (k + 1) * factorial(k))


def _scaled_besseli(v: Node, z: Node) -> Node:
    if v.equals(0) or v.equals(1) or v.equals(-1):
        return z.graph.apply("i0e" if v.equals(0) else "i1e", z)
    return z.graph.apply("ive", v, z)


def _incomplete_beta(a: Node, b: Node, low: Node, high: Node) -> Node:
    betainc = primitive("betainc")
    if high.equals(1):
        return betainc(b, a, 1 - low)
    return betainc(a, b, high) if low.equals(0) else betainc(a, b, high) - betainc(a, b, low)


def hyp1f1(a: Node, b: Node, z: Node) -> Node:
    """Unless it is a polynomial, it overflows for a huge z, and SciPy takes hours to find that out."""
    graph = z.graph
    overflows = (z > 2 * abs(b) + 10**6) & ((a > 0) | (a > graph.apply("floor", a)))
    return graph.apply("hyp1f1", a, b, z if graph.exact else select(overflows, graph.nan, z))


def _beta(a: Node, b: Node) -> Node:
    return exp(lgamma(a) + lgamma(b) - lgamma(a + b))


def _pi(like: Node) -> Node:
    return like.graph.apply("pi")


def _root_two(like: Node) -> Node:
    return like.graph.apply("sqrt", 2)


_sin, _gamma, _kve, _ndtri = map(primitive, ("sin", "gamma", "kve", "ndtri"))
_UNCHANGED = (
    "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh atan2 floor erf erfc gamma hyp2f1 "
    "LambertW Si Ci Shi Chi fresnels fresnelc airyai airybi airyaiprime airybiprime"
)
_RENAMED = {
    "loggamma": "lgamma",
    "digamma": "psi",
    "Phi": "ndtr",
    "log_Phi": "log_ndtr",
    "besselj": "jv",
    "bessely": "yv",
    "Ei": "expi",
    "expint": "expn",
    "elliptic_k": "ellipk",
    "elliptic_e": "ellipe",
}
_OF_RECIPROCAL = {
    "acot": "atan",
    "asec": "acos",
    "acsc": "asin",
    "acoth": "atanh",
    "asech": "acosh",
    "acsch": "asinh",
}
_RECIPROCAL_OF = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh", "csch": "sinh"}

FUNCTIONS: dict[str, Callable[..., Node]] = {
    **{name: primitive(name) for name in _UNCHANGED.split()},
    **{name: primitive(other) for name, other in _RENAMED.items()},
    **{name: lambda z, f=other: z.graph.apply(f, 1 / z) for name, other in _OF_RECIPROCAL.items()},
    **{name: lambda z, f=other: 1 / z.graph.apply(f, z) for name, other in _RECIPROCAL_OF.items()},
    "Pow": power,
    "exp": exp,
    "log": log,
    "Abs": abs,
    "sign": sign,
    "re": lambda z: z,
    "im": lambda z: z.graph.zero,
    "ceiling": lambda z: -z.graph.apply("floor", -z),
    "sinc": lambda z: select(abs(z) > 0, _sin(z) / z, 1 + z),
    "softplus": lambda z: maximum(z, 0) + log1p(exp(-abs(z))),
    "expit": lambda z: 1 / (1 + exp(-z)),
    "mills": lambda z: sqrt(2 / _pi(z)) / z.graph.apply("erfcx", -z / _root_two(z)),
    "erfi": lambda z: 2 * exp(z * z) * z.graph.apply("dawsn", z) / sqrt(_pi(z)),
    "erfinv": lambda z: -sign(z) * _ndtri((1 - abs(z)) / 2) / _root_two(z),
    "erfcinv": lambda z: -_ndtri(z / 2) / _root_two(z),
    "factorial": lambda z: _gamma(z + 1),
    "binomial": lambda n, k: 1 / (_beta(k + 1, n - k + 1) * (n + 1)),
    "beta": _beta,
    "hyp1f1": hyp1f1,
    "polygamma": _polygamma,
    "trigamma": lambda z: _polygamma(z.graph.one, z),
    "zeta": lambda s, a=None: s.graph.apply("zetac", s) + 1 if a is None else s.graph.apply("hurwitz", s, a),
    "lowergamma": lambda a, z: z.graph.apply("gammainc", a, z) * _gamma(a),
    "uppergamma": lambda a, z: z.graph.apply("gammaincc", a, z) * _gamma(a),
    "betainc": lambda a, b, low, high: _incomplete_beta(a, b, low, high) * _beta(a, b),
    "betainc_regularized": _incomplete_beta,
    "besseli": lambda v, z: _scaled_besseli(v, z) * exp(abs(z)),
    "log_besseli": lambda v, z: log(_scaled_besseli(v, z)) + abs(z),
    "besseli_ratio": lambda v, z: _scaled_besseli(v + 1, z) / _scaled_besseli(v, z),
    "besselk": lambda v, z: _kve(v, z) * exp(-z),
    "log_besselk": lambda v, z: log(_kve(v, z)) - z,
    "besselk_ratio": lambda v, z: _kve(v + 1, z) / _kve(v, z),
}
"""By the name of the SymPy class."""
