"""An estimate of the rounding error of a log-likelihood, which decides where its plain differences serve."""

from functools import reduce
from operator import mul

from sympy import Add, Dummy, Expr, Mul, Piecewise, log, loggamma

from symasym.algebra.domain import combine
from symasym.algebra.special import log_besseli, log_besselk
from symasym.codegen.graph import Node
from symasym.codegen.lowering import Nodes
from symasym.codegen.pieces import Pieces
from symasym.codegen.remainders import besseli_rest


def magnitude(expr: Expr, nodes: Nodes) -> Node:
    """About how large the error is, in units of the precision: the sum of the sizes of the terms."""
    products = (
        reduce(mul, (_size(factor, nodes) for factor in Mul.make_args(term))) for term in Add.make_args(expr)
    )
    return sum(map(abs, products), nodes.graph.zero)


def _size(factor: Expr, nodes: Nodes) -> Node:
    if isinstance(factor, Piecewise):
        slots = [Dummy() for _ in factor.args]
        sizes = {slot: magnitude(piece.expr, nodes) for slot, piece in zip(slots, factor.args, strict=True)}
        pieces = Pieces(*zip(slots, (piece.cond for piece in factor.args), strict=True))
        return combine(pieces, lambda part: sizes.get(part) or nodes.constant(part), nodes)
    if isinstance(factor, besseli_rest):  # its value is a plain difference
        v, z = factor.args
        return magnitude(log_besseli(v, z) - v * log(z), nodes)
    value = nodes.constant(factor)
    if not _has_absolute_error(factor, value):
        return value
    size = abs(value) + 1
    for part in Mul.make_args(factor.args[0]) if isinstance(factor, log) else ():
        base = part.as_base_exp()[0]
        if base.is_Add and len(base.args) > 2:  # the graph has stable forms for sums of two terms only
            size += magnitude(base, nodes) / abs(nodes.constant(base))
    return size


def _has_absolute_error(factor: Expr, value: Node) -> bool:
    """Whether this is the logarithm of a rounded number, whose error does not shrink with its value."""
    call = value.split()[1]
    is_relative = call.is_call_of("log1p") or (call.is_call_of("log") and call.args[0].op == "name")
    if isinstance(factor, log) and call.op == "select":  # log(1 − eᵘ), which has a form of its own
        is_relative = factor.args[0].as_coeff_Add()[0] == 1
    return isinstance(factor, log | loggamma | log_besseli | log_besselk) and not is_relative
