"""The expression reader and the printer."""

import cmath
import contextlib
import random

import pytest
import sympy
from sympy import Piecewise, Rational, Symbol, exp, log, pi, sqrt, symbols

from symasym.algebra.partials import partial_derivative
from symasym.algebra.root import root
from symasym.algebra.special import Phi, hyp2f1, log_besseli
from symasym.errors import ModelError
from symasym.models.functions import FUNCTIONS
from symasym.models.limits import substitute
from symasym.models.printer import write_expression
from symasym.models.reader import read_expression

y, theta, a, b = symbols("y theta a b")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-y^2", -(y**2)),
        ("2^-y**2", 2 ** (-(y**2))),
        ("a^b^y", a ** (b**y)),
        ("a/b/y", a / b / y),
        ("a - -b - y", a + b - y),
        ("a/-b*y", -a * y / b),
        ("y!^2", sympy.factorial(y) ** 2),
        ("0.491 + 1.5e-3 + .5", Rational(491, 1000) + Rational(3, 2000) + Rational(1, 2)),
        ("ln(y) + lgamma(y) + Phi(y)", log(y) + sympy.loggamma(y) + Phi(y)),
        ("log(y, 2) + log10(y)", log(y) / log(2) + log(y) / log(10)),
        ("hyper([a, b], [2], y)", hyp2f1(a, b, 2, y)),
        ("gamma*gamma(y)", Symbol("gamma") * sympy.gamma(y)),
        ("−½·(y − θ)² × √(2·π)", -((y - Symbol("θ")) ** 2) * sqrt(2 * pi) / 2),
        ("exp{–[y + 1]⁻¹}\u00a0÷ 𝜃₁", exp(-1 / (y + 1)) / Symbol("θ1")),
        ("|y - |a||", abs(y - abs(a))),
        (
            "Piecewise((y, 0 < y <= 1 or not a > 0), (2, True))",
            Piecewise((y, (y > 0) & (y <= 1) | (a <= 0)), (2, True)),
        ),
        ("`floor area`*y\n + 1", Symbol("floor area") * y + 1),
    ],
)
def test_reads(text, expected):
    assert read_expression(text) == expected


@pytest.mark.parametrize(
    "name", ["lambda", "beta", "gamma", "E", "I", "S", "N", "O", "e", "θ", "theta1", "alpha3"]
)
def test_names_are_ordinary(name):
    assert read_expression(f"{name} + 1") == Symbol(name) + 1


@pytest.mark.parametrize(
    ("text", "mend", "marked"),
    [
        ("1 + 2y", "2*y", "2y"),
        ("3*theta(y - 1)", "theta*(...)", "theta"),
        ("beta(y - 1)", "beta*(...)", "beta(y - 1)"),
        ("log(1 + (y - 1)", "add ')'", "("),
        ("y + lgo(y)", "did you mean log", "lgo"),
        ("Exp(y)", "did you mean exp", "Exp"),
        ("log y", "log(y)", "log y"),
        ("1 - sin^2(y)", "sin(...)^2", "2("),
        ("(y - 1))", "closes nothing", ")"),
        ("(y - 1]", "closed by ')'", "]"),
        ("(y - 1)(y + 1)", ")*(", ")("),
        ("0,5*y", "point", ","),
        ("y * / 2", "missing", "/"),
        ("f = y", "right-hand side", "="),
        ("y*(y > 0)", "Piecewise", "(y > 0)"),
        ("y + log(0)", "no value", "log(0)"),
        ("\\log(y)", "LaTeX", "\\"),
        ("y.__class__", "not Python", "."),
    ],
)
def test_errors_point_and_suggest(text, mend, marked):
    with pytest.raises(ModelError) as caught:
        read_expression(text)
    message, line, carets = str(caught.value).split("\n")
    assert mend in message
    assert line[carets.index("^") : len(carets)] == marked


def test_python_is_never_run(tmp_path):
    target = tmp_path / "made"
    for text in (f"open('{target}', 'w')", f"__import__('os').mkdir('{target}')", "eval(y)", "lambda: 1"):
        with pytest.raises(ModelError):
            read_expression(text)
    assert not target.exists()


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "(10^100)!",
        "gamma(10^9)",
        "binomial(10^9, 10^5)",
        "1e999999999",
        "(2*y)^(10^12)",
        "exp(10^9*log(2))",
        "sin(exp(exp(exp(100))))",
        "12^(999999999/10^9)",
        "*".join(["10^2000"] * 2000),
        "chebyshevu(1e14, 17)",
        "expm1(polygamma(1e14, 17))",
        "dirichlet_eta(1e14, pi)^2",
        "jacobi(17, y, inf, inf)",
        "Piecewise((17, pi >= a), (y, True))^1e14",
        "1/hyp1f1(1e14, 0, pi)",
        "y*expint(1e14, 2)",
        "2*d_besselk(1000, 0, 1, 1)",
        "rf(y, 1e14)",
        "sqrt(17)^1e12*y",
        "logit(" * 40 + "y" + ")" * 40,
        "lowergamma(1e14, 1e14)",
        "9" * 5000,
        "(" * 5000 + "y" + ")" * 5000,
        "y^" * 5000 + "y",
        "√" * 5000 + "y",
        "y + " * 300_000 + "y",
    ],
    ids=lambda text: text[:24],
)
def test_limits_are_named(text):
    with pytest.raises(ModelError, match="limit"):
        read_expression(text)


@pytest.mark.parametrize("text", ["loggamma(10^9)", "polygamma(0, 10^9)", "lowergamma(10^6, y)"])
def test_large_arguments_stay_as_written(text):
    assert read_expression(text).func.__name__ == text.partition("(")[0]


@pytest.mark.parametrize(
    "text",
    [
        "Heaviside(y^1e14)",
        "Heaviside((17/y)^(y + 1e14))",
        "re(1 - a^1e14)",
        "re(lowergamma(19, a))",
        "abs(lowergamma(19, lchoose(asin(1), 19)))",
        "min(y, (polygamma(pi, 1e3) + beta(a, 0.3))^1e3)",
        "jacobi(19, 17, y, 1)",
        "(besselk(1e3, a)^inf)^acot(a)",
        "floor(airyai(asin(1e14))^(2000 - abs(y)))",
        "polygamma(exp(d_polygamma(17, 0, 1e-9, 1)), y)",
        "sin(lowergamma(17, marcumq(inf, 0.5, 1e3)) - y)",
        "Piecewise((y, Piecewise((a, binomial(y, pi) == 1), (y, True)) >= a), (1, True))",
        "floor(exp(1e14))",
        "Piecewise((1, 19*y - d_besselj(17, 2, 19, 0) < 1), (y, True))",
        "12^(1/997)*12^(1/991)*12^(1/983)",
        "log(" + "tanh(" * 12 + "y" + ")" * 13,
    ],
)
def test_sympy_is_asked_nothing_about_the_inside_of_an_argument(text, monkeypatch):
    """Each of these made SymPy multiply out or evaluate an argument, for seconds or for ever."""

    def only_if_small(method):
        def checked(expr, *args, **options):
            size = len(list(sympy.preorder_traversal(expr)))
            assert size == 1 or (size <= 5 and not expr.has(sympy.S(10**14)))
            return method(expr, *args, **options)

        return checked

    for kind in (sympy.Add, sympy.Mul, sympy.Pow):
        monkeypatch.setattr(kind, "as_real_imag", only_if_small(kind.as_real_imag))
    monkeypatch.setattr(sympy.Expr, "evalf", only_if_small(sympy.Expr.evalf))
    assert isinstance(read_expression(text), sympy.Expr)


def test_hiding_parts_from_sympy_changes_no_value():
    rng = random.Random(3)
    names = {name: getattr(cmath, name) for name in ("exp", "log", "sqrt", "cos", "sin", "atan", "cosh")}

    def text(depth):
        if depth == 0 or rng.random() < 0.15:
            return rng.choice(["y", "a", "1", "2", "0.5", "pi"])
        if rng.random() < 0.35:
            name = rng.choice([*names, "abs"])
            return (
                f"{name}(abs({text(depth - 1)}))" if name in ("log", "sqrt") else f"{name}({text(depth - 1)})"
            )
        return f"({rng.choice(['', '-'])}{text(depth - 1)} {rng.choice('+-*/')} {text(depth - 1)})"

    compared = 0
    for typed in (text(4) + rng.choice(["", "**2", "**-3"]) for _ in range(300)):
        with contextlib.suppress(ArithmeticError, ValueError):
            expected = eval(typed, {**names, "y": 0.37, "a": -1.29, "pi": cmath.pi})
            if 1e-6 < abs(expected) < 1e6:
                found = read_expression(typed).xreplace({y: Rational(37, 100), a: Rational(-129, 100)})
                assert complex(found) == pytest.approx(expected, rel=1e-7), typed
                compared += 1
    assert compared > 200


def test_a_step_function_of_a_number_is_a_number():
    assert read_expression("Piecewise((y, Heaviside(1e14) < 2), (a, True))") == y


def test_a_high_power_is_not_multiplied_out():
    assert read_expression("(1 + y^1000)^(1/(a + 1))").base == 1 + y**1000


def test_substitution_keeps_the_limits():
    assert substitute(sympy.loggamma(a), {a: sympy.S(10**9)}).args == (10**9,)
    with pytest.raises(ModelError, match="limit"):
        substitute(a**a, {a: sympy.S(10**9)})


@pytest.mark.parametrize(
    "expr",
    [
        sympy.E * Symbol("E") + Symbol("I") + Symbol("pi") * pi + sympy.EulerGamma,
        Symbol("lull[T.yes]") ** 2 + Symbol("I(x ** 2)") + Symbol("or"),
        root(sympy.polygamma(0, a) - log(y), a, 0, sympy.oo),
        sympy.sign(a) * abs(y) * log_besseli(0, y) / sqrt(y) ** 3,
        Piecewise((y, sympy.Eq(y, 0) | (a > 1)), (-sympy.oo, True)),
        partial_derivative(sympy.besseli(a, y), 0),
        sympy.lowergamma(a, y).diff(a),
        sympy.Heaviside(y).diff(y, 2),
    ],
    ids=str,
)
def test_written_expressions_read_back(expr):
    assert read_expression(write_expression(expr)) == expr


@pytest.mark.parametrize("inner", [y**-2, 1 / sqrt(y), 1 / (y + 1), y / a, sympy.S.Half])
def test_an_unevaluated_reciprocal_keeps_its_value(inner):
    assert read_expression(write_expression(sympy.Pow(inner, -1, evaluate=False))) == 1 / inner


FUZZED = """exp log sqrt sin tanh asin abs sign max gamma loggamma polygamma beta binomial lowergamma
erf erfc Phi besseli besselk hyp1f1 hyp2f1 zeta legendre expint Heaviside root pow hyper""".split()  # noqa: SIM905


def random_text(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(
            ["y", "theta", "a", "0", "1", "2", "0.3", "17", "1e3", "1e14", "pi", "inf", "y", "y"]
        )
    roll = rng.random()
    if roll < 0.35:
        name = rng.choice(FUZZED)
        count = rng.choice([k for k in range(6) if k in FUNCTIONS[name].counts])
        return f"{name}({', '.join(random_text(rng, depth - 1) for _ in range(count))})"
    left, right = random_text(rng, depth - 1), random_text(rng, depth - 1)
    if roll < 0.4:
        return f"Piecewise(({left}, {right} {rng.choice(['<', '>=', '=='])} a), (y, True))"
    return f"({rng.choice(['', '-'])}{left} {rng.choice('+-*/^')} {right})"


def damaged(rng, text):
    place = rng.randrange(len(text))
    return (
        text[:place]
        + rng.choice(["", *"()[],.|&~!<=^√²½`e-", "True", "()"])
        + text[place + rng.randrange(3) :]
    )


def test_random_text_gives_an_expression_or_a_model_error():
    rng = random.Random(1)
    read = 0
    for turn in range(1500):
        text = random_text(rng, 3)
        try:
            expr = read_expression(damaged(rng, text) if turn % 2 else text)
        except ModelError:
            continue
        read += 1
        assert isinstance(expr, sympy.Expr)
    assert read > 400


def test_arithmetic_agrees_with_python():
    rng = random.Random(2)
    for _ in range(300):
        text = "1.5"
        for _ in range(5):
            text += rng.choice(["+", "-", "*", "/", "*-", "**2*", "**-1/"]) + rng.choice(
                ["0.7", "(3.0-0.25)", "2.5"]
            )
        assert float(read_expression(text)) == pytest.approx(eval(text), rel=1e-9, abs=1e-12)
