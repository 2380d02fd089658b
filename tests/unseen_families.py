"""Densities of scipy.stats that the catalogue need not have, typed as its documentation gives them."""

from dataclasses import dataclass, field

import scipy.stats


@dataclass(frozen=True)
class Typed:
    """The density of scipy.stats.`name`. `shapes` gives its arguments, with "theta" for the parameter."""

    name: str
    density: str
    shapes: dict
    y: float
    range: dict = field(default_factory=dict)

    @property
    def id(self):
        return f"{self.name}-{next(key for key, value in self.shapes.items() if value == 'theta')}"

    def frozen(self, theta):
        shapes = {key: theta if value == "theta" else value for key, value in self.shapes.items()}
        return getattr(scipy.stats, self.name)(**shapes)

    def options(self):
        constants = {key: value for key, value in self.shapes.items() if value != "theta"}
        return {"at": constants, "range": self.range}

    @property
    def log_density(self):
        return f"log({self.density})"


POSITIVE, UNIT = {"y": (0, "inf"), "theta": (0, "inf")}, {"y": (0, 1), "theta": (0, "inf")}
T = "theta"

UNSEEN = [
    Typed("alpha", "exp(-(theta - 1/y)^2/2)/(y^2*Phi(theta)*sqrt(2*pi))", {"a": T}, 0.4, POSITIVE),
    Typed("anglit", "cos(2*(y - theta))", {"loc": T}, 0.3),
    Typed(
        "argus",
        "theta^3/(sqrt(2*pi)*(Phi(theta) - theta*exp(-theta^2/2)/sqrt(2*pi) - 1/2))"
        "*y*sqrt(1 - y^2)*exp(-theta^2*(1 - y^2)/2)",
        {"chi": T},
        0.9,
        UNIT,
    ),
    Typed("betaprime", "y^(theta - 1)*(1 + y)^(-theta - b)/beta(theta, b)", {"a": T, "b": 3}, 1.2, POSITIVE),
    Typed("bradford", "theta/(log(1 + theta)*(1 + theta*y))", {"c": T}, 0.3, UNIT),
    Typed("burr", "theta*d*y^(-theta - 1)/(1 + y^(-theta))^(d + 1)", {"c": T, "d": 2}, 2.5, POSITIVE),
    Typed("burr12", "c*theta*y^(c - 1)/(1 + y^c)^(theta + 1)", {"c": 2, "d": T}, 0.8, POSITIVE),
    Typed("chi", "y^(theta - 1)*exp(-y^2/2)/(2^(theta/2 - 1)*gamma(theta/2))", {"df": T}, 1.7, POSITIVE),
    Typed("chi2", "y^(theta/2 - 1)*exp(-y/2)/(2^(theta/2)*gamma(theta/2))", {"df": T}, 3.5, POSITIVE),
    Typed("cosine", "(1 + cos(y - theta))/(2*pi)", {"loc": T}, 0.5),
    Typed("dgamma", "abs(y)^(theta - 1)*exp(-abs(y))/(2*gamma(theta))", {"a": T}, 1.5, POSITIVE),
    Typed(
        "dweibull",
        "c/(2*theta)*abs(y/theta)^(c - 1)*exp(-abs(y/theta)^c)",
        {"c": 2.5, "scale": T},
        1.5,
        POSITIVE,
    ),
    Typed(
        "exponnorm",
        "exp(1/(2*K^2) - (y - theta)/K)*erfc(-(y - theta - 1/K)/sqrt(2))/(2*K)",
        {"K": 1.5, "loc": T},
        0.5,
    ),
    Typed("exponpow", "theta*y^(theta - 1)*exp(1 + y^theta - exp(y^theta))", {"b": T}, 0.5, POSITIVE),
    Typed(
        "exponweib",
        "a*theta*(1 - exp(-y^theta))^(a - 1)*exp(-y^theta)*y^(theta - 1)",
        {"a": 2, "c": T},
        2.0,
        POSITIVE,
    ),
    Typed(
        "f",
        "dfd^(dfd/2)*theta^(theta/2)*y^(theta/2 - 1)"
        "/((dfd + theta*y)^((theta + dfd)/2)*beta(theta/2, dfd/2))",
        {"dfn": T, "dfd": 9},
        0.3,
        POSITIVE,
    ),
    Typed(
        "fatiguelife",
        "(y + 1)/(2*theta*sqrt(2*pi*y^3))*exp(-(y - 1)^2/(2*y*theta^2))",
        {"c": T},
        2.0,
        POSITIVE,
    ),
    Typed("fisk", "theta*y^(theta - 1)/(1 + y^theta)^2", {"c": T}, 2.0, POSITIVE),
    Typed("foldcauchy", "1/(pi*(1 + (y - theta)^2)) + 1/(pi*(1 + (y + theta)^2))", {"c": T}, 2.0, POSITIVE),
    Typed("foldnorm", "sqrt(2/pi)*cosh(theta*y)*exp(-(y^2 + theta^2)/2)", {"c": T}, 2.0, POSITIVE),
    Typed(
        "gausshyper",
        "y^(a - 1)*(1 - y)^(b - 1)*(1 + theta*y)^(-c)/(beta(a, b)*hyp2f1(c, a, a + b, -theta))",
        {"a": 2, "b": 3, "c": 2.5, "z": T},
        0.3,
        UNIT,
    ),
    Typed(
        "genexpon",
        "(theta + b*(1 - exp(-c*y)))*exp(-theta*y - b*y + b/c*(1 - exp(-c*y)))",
        {"a": T, "b": 1, "c": 2},
        0.4,
        POSITIVE,
    ),
    Typed("gengamma", "theta*y^(theta*a - 1)*exp(-y^theta)/gamma(a)", {"a": 2, "c": T}, 2.0, POSITIVE),
    Typed(
        "geninvgauss",
        "y^(p - 1)*exp(-theta*(y + 1/y)/2)/(2*besselk(p, theta))",
        {"p": 1.3, "b": T},
        2.0,
        POSITIVE,
    ),
    Typed(
        "geninvgauss",
        "y^(theta - 1)*exp(-b*(y + 1/y)/2)/(2*besselk(theta, b))",
        {"p": T, "b": 1.5},
        2.0,
        {"y": (0, "inf")},
    ),
    Typed("genlogistic", "c*exp(-(y - theta))/(1 + exp(-(y - theta)))^(c + 1)", {"c": 2, "loc": T}, 0.5),
    Typed(
        "gennorm",
        "beta/(2*theta*gamma(1/beta))*exp(-abs(y/theta)^beta)",
        {"beta": 1.5, "scale": T},
        1.5,
        POSITIVE,
    ),
    Typed("gibrat", "exp(-log(y/theta)^2/2)/(y*sqrt(2*pi))", {"scale": T}, 1.5, POSITIVE),
    Typed(
        "gompertz", "c/theta*exp(y/theta)*exp(-c*(exp(y/theta) - 1))", {"c": 0.5, "scale": T}, 1.5, POSITIVE
    ),
    Typed("halfcauchy", "2/(pi*theta*(1 + (y/theta)^2))", {"scale": T}, 1.5, POSITIVE),
    Typed("halfgennorm", "theta/gamma(1/theta)*exp(-y^theta)", {"beta": T}, 2.5, POSITIVE),
    Typed("halflogistic", "sech(y/theta/2)^2/(2*theta)", {"scale": T}, 1.5, POSITIVE),
    Typed("halfnorm", "sqrt(2/pi)/theta*exp(-y^2/(2*theta^2))", {"scale": T}, 1.5, POSITIVE),
    Typed("hypsecant", "sech(y - theta)/pi", {"loc": T}, 0.5),
    Typed("invweibull", "theta*y^(-theta - 1)*exp(-y^(-theta))", {"c": T}, 2.0, POSITIVE),
    Typed(
        "johnsonsb",
        "b/(y*(1 - y))*exp(-(theta + b*log(y/(1 - y)))^2/2)/sqrt(2*pi)",
        {"a": T, "b": 2},
        0.3,
        {"y": (0, 1)},
    ),
    Typed(
        "johnsonsu",
        "b/sqrt((y - theta)^2 + 1)*exp(-(a + b*asinh(y - theta))^2/2)/sqrt(2*pi)",
        {"a": 1, "b": 2, "loc": T},
        0.3,
    ),
    Typed("kappa3", "theta*(theta + y^theta)^(-(theta + 1)/theta)", {"a": T}, 3.0, POSITIVE),
    Typed("laplace", "exp(-abs(y)/theta)/(2*theta)", {"scale": T}, 1.5, POSITIVE),
    Typed("levy", "sqrt(theta/(2*pi*y^3))*exp(-theta/(2*y))", {"scale": T}, 1.5, POSITIVE),
    Typed(
        "loglaplace",
        "theta/2*Piecewise((y^(theta - 1), y < 1), (y^(-theta - 1), True))",
        {"c": T},
        1.5,
        POSITIVE,
    ),
    Typed("maxwell", "sqrt(2/pi)*y^2/theta^3*exp(-y^2/(2*theta^2))", {"scale": T}, 1.5, POSITIVE),
    Typed("mielke", "theta*y^(theta - 1)/(1 + y^s)^(1 + theta/s)", {"k": T, "s": 3}, 1.2, POSITIVE),
    Typed("moyal", "exp(-((y - theta) + exp(-(y - theta)))/2)/sqrt(2*pi)", {"loc": T}, 0.5),
    Typed("nakagami", "2*theta^theta/gamma(theta)*y^(2*theta - 1)*exp(-theta*y^2)", {"nu": T}, 1.5, POSITIVE),
    Typed(
        "ncx2",
        "exp(-(theta + y)/2)*(y/theta)^((df - 2)/4)*besseli((df - 2)/2, sqrt(theta*y))/2",
        {"df": 5, "nc": T},
        9.0,
        POSITIVE,
    ),
    Typed(
        "ncx2",
        "exp(-(nc + y)/2)*(y/nc)^((theta - 2)/4)*besseli((theta - 2)/2, sqrt(nc*y))/2",
        {"df": T, "nc": 2},
        9.0,
        POSITIVE,
    ),
    Typed(
        "norminvgauss",
        "a*besselk(1, a*sqrt(1 + (y - theta)^2))/(pi*sqrt(1 + (y - theta)^2))"
        "*exp(sqrt(a^2 - b^2) + b*(y - theta))",
        {"a": 2, "b": 0.5, "loc": T},
        0.5,
    ),
    Typed("pareto", "theta/y^(theta + 1)", {"b": T}, 1.5, {"y": (1, "inf"), "theta": (0, "inf")}),
    Typed("powerlaw", "theta*y^(theta - 1)", {"a": T}, 0.6, UNIT),
    Typed(
        "powerlognorm",
        "theta/(y*s)*exp(-(log(y)/s)^2/2)/sqrt(2*pi)*Phi(-log(y)/s)^(theta - 1)",
        {"c": T, "s": 0.5},
        0.8,
        POSITIVE,
    ),
    Typed(
        "powernorm", "c*exp(-(y - theta)^2/2)/sqrt(2*pi)*Phi(-(y - theta))^(c - 1)", {"c": 3, "loc": T}, 0.5
    ),
    Typed("rayleigh", "y/theta^2*exp(-y^2/(2*theta^2))", {"scale": T}, 1.5, POSITIVE),
    Typed(
        "rdist",
        "(1 - y^2)^(theta/2 - 1)/beta(1/2, theta/2)",
        {"c": T},
        0.4,
        {"y": (-1, 1), "theta": (0, "inf")},
    ),
    Typed("recipinvgauss", "exp(-(1 - theta*y)^2/(2*theta^2*y))/sqrt(2*pi*y)", {"mu": T}, 1.5, POSITIVE),
    Typed("semicircular", "2/(pi*theta)*sqrt(1 - (y/theta)^2)", {"scale": T}, 0.5, {"theta": (0, "inf")}),
    Typed("truncexpon", "exp(-y/theta)/(theta*(1 - exp(-b)))", {"b": 4, "scale": T}, 0.5, POSITIVE),
    Typed(
        "weibull_max",
        "c/theta*(-y/theta)^(c - 1)*exp(-(-y/theta)^c)",
        {"c": 2.5, "scale": T},
        -1.5,
        {"y": ("-inf", 0), "theta": (0, "inf")},
    ),
    Typed(
        "wrapcauchy",
        "(1 - theta^2)/(2*pi*(1 + theta^2 - 2*theta*cos(y)))",
        {"c": T},
        0.8,
        {"y": (0, "2*pi"), "theta": (0, 1)},
    ),
]
