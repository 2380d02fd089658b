"""The functions that a program may apply, and how each target spells them.

A name that begins with an underscore (`sf_` in C) is defined in that target's template.
"""

from typing import NamedTuple


class Spelling(NamedTuple):
    """Format strings for the arguments. None: the target has no such function."""

    numpy: str
    mpmath: str
    numba: str | None
    c: str | None


def _elementary(name: str, numpy: str | None = None) -> Spelling:
    return Spelling(
        f"np.{numpy or name}({{0}})", f"mp.{name}({{0}})", f"math.{name}({{0}})", f"{name}({{0}})"
    )


def _special(call: str, mpmath: str, c: str | None) -> Spelling:
    """SciPy's function, which Numba reaches through scipy.special.cython_special."""
    return Spelling(f"special.{call}", mpmath, f"_scipy_{call[:-1]}, 0)", c)


_SAME_EVERYWHERE = ("exp", "expm1", "log", "log1p", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_INVERSES = ("sin", "cos", "tan", "sinh", "cosh", "tanh")

PRIMITIVES: dict[str, Spelling] = {
    **{name: _elementary(name) for name in _SAME_EVERYWHERE},
    **{f"a{name}": _elementary(f"a{name}", f"arc{name}") for name in _INVERSES},
    "inf": Spelling("np.inf", "mp.inf", "math.inf", "INFINITY"),
    "nan": Spelling("np.nan", "mp.nan", "math.nan", "NAN"),
    "pi": Spelling("np.pi", "mp.mpf(mp.pi)", None, None),
    "euler": Spelling("np.euler_gamma", "mp.mpf(mp.euler)", None, None),
    "eps": Spelling("np.finfo(float).eps", "mp.mpf(mp.eps)", None, None),
    "abs": Spelling("abs({0})", "abs({0})", "abs({0})", "fabs({0})"),
    "floor": Spelling("np.floor({0})", "mp.floor({0})", "np.floor({0})", "floor({0})"),
    "pow": Spelling("np.power({0}, {1})", "mp.power({0}, {1})", "math.pow({0}, {1})", "pow({0}, {1})"),
    "atan2": Spelling(
        "np.arctan2({0}, {1})", "mp.atan2({0}, {1})", "math.atan2({0}, {1})", "atan2({0}, {1})"
    ),
    "copysign": Spelling(
        "np.copysign({0}, {1})", "_copysign({0}, {1})", "math.copysign({0}, {1})", "copysign({0}, {1})"
    ),
    # Both give their first argument when it is NaN.
    "min": Spelling("np.minimum({0}, {1})", "_min({0}, {1})", "_min({0}, {1})", "sf_min({0}, {1})"),
    "max": Spelling("np.maximum({0}, {1})", "_max({0}, {1})", "_max({0}, {1})", "sf_max({0}, {1})"),
    "erf": Spelling("special.erf({0})", "mp.erf({0})", "math.erf({0})", "erf({0})"),
    "erfc": Spelling("special.erfc({0})", "mp.erfc({0})", "math.erfc({0})", "erfc({0})"),
    "gamma": Spelling("special.gamma({0})", "mp.gamma({0})", "math.gamma({0})", "tgamma({0})"),
    "lgamma": Spelling("special.gammaln({0})", "mp.re(mp.loggamma({0}))", "math.lgamma({0})", "lgamma({0})"),
    "ndtr": Spelling("special.ndtr({0})", "mp.ncdf({0})", "_ndtr({0})", "sf_ndtr({0})"),
    "log_ndtr": _special(
        "log_ndtr({0})",
        "mp.log(mp.ncdf({0}))",
        "sf_log_ndtr({0})",
    ),
    "ndtri": _special("ndtri({0})", "(mp.sqrt(2) * mp.erfinv(2 * ({0}) - 1))", "sf_ndtri({0})"),
    "erfcx": _special("erfcx({0})", "(mp.exp(({0}) ** 2) * mp.erfc({0}))", "sf_erfcx({0})"),
    "dawsn": _special(
        "dawsn({0})", "(mp.sqrt(mp.pi) * mp.erfi({0}) / mp.exp(({0}) ** 2) / 2)", "gsl_sf_dawson({0})"
    ),
    "psi": _special("psi({0})", "mp.psi(0, {0})", "gsl_sf_psi({0})"),
    "hurwitz": Spelling("special.zeta({0}, {1})", "mp.zeta({0}, {1})", None, "gsl_sf_hzeta({0}, {1})"),
    # Hurwitz's zeta function at a whole order, which is a multiple of a polygamma function.
    "power_sum": Spelling(
        "special.zeta({0}, {1})", "mp.zeta({0}, {1})", "_power_sum({0}, {1})", "sf_power_sum({0}, {1})"
    ),
    "zetac": _special("zetac({0})", "(mp.zeta({0}) - 1)", "gsl_sf_zetam1({0})"),
    "i0e": _special("i0e({0})", "(mp.besseli(0, {0}) / mp.exp(abs({0})))", "gsl_sf_bessel_I0_scaled({0})"),
    "i1e": _special("i1e({0})", "(mp.besseli(1, {0}) / mp.exp(abs({0})))", "gsl_sf_bessel_I1_scaled({0})"),
    "ive": _special("ive({0}, {1})", "(mp.besseli({0}, {1}) / mp.exp(abs({1})))", "sf_ive({0}, {1})"),
    "kve": _special("kve({0}, {1})", "(mp.besselk({0}, {1}) * mp.exp({1}))", "sf_kve({0}, {1})"),
    "jv": _special("jv({0}, {1})", "mp.besselj({0}, {1})", "sf_jv({0}, {1})"),
    "yv": _special("yv({0}, {1})", "mp.bessely({0}, {1})", "gsl_sf_bessel_Ynu({0}, {1})"),
    "hyp1f1": _special("hyp1f1({0}, {1}, {2})", "mp.hyp1f1({0}, {1}, {2})", "sf_hyp1f1({0}, {1}, {2})"),
    "hyp2f1": _special(
        "hyp2f1({0}, {1}, {2}, {3})", "mp.hyp2f1({0}, {1}, {2}, {3})", "sf_hyp2f1({0}, {1}, {2}, {3})"
    ),
    "gammainc": _special(
        "gammainc({0}, {1})", "mp.gammainc({0}, 0, {1}, regularized=True)", "gsl_sf_gamma_inc_P({0}, {1})"
    ),
    "gammaincc": _special(
        "gammaincc({0}, {1})",
        "mp.gammainc({0}, {1}, mp.inf, regularized=True)",
        "gsl_sf_gamma_inc_Q({0}, {1})",
    ),
    "betainc": _special(
        "betainc({0}, {1}, {2})",
        "mp.betainc({0}, {1}, 0, {2}, regularized=True)",
        "gsl_sf_beta_inc({0}, {1}, {2})",
    ),
    "expi": _special("expi({0})", "mp.ei({0})", "gsl_sf_expint_Ei({0})"),
    "expn": _special("expn({0}, {1})", "mp.expint({0}, {1})", "gsl_sf_expint_En((int)({0}), {1})"),
    "ellipk": _special("ellipk({0})", "mp.ellipk({0})", "gsl_sf_ellint_RF(0, 1 - ({0}), 1, GSL_PREC_DOUBLE)"),
    "ellipe": _special("ellipe({0})", "mp.ellipe({0})", "gsl_sf_ellint_Ecomp(sqrt({0}), GSL_PREC_DOUBLE)"),
    "LambertW": Spelling("special.lambertw({0}).real", "mp.lambertw({0})", None, "gsl_sf_lambert_W0({0})"),
    "Si": Spelling("special.sici({0})[0]", "mp.si({0})", None, "gsl_sf_Si({0})"),
    "Ci": Spelling("special.sici({0})[1]", "mp.ci({0})", None, "gsl_sf_Ci({0})"),
    "Shi": Spelling("special.shichi({0})[0]", "mp.shi({0})", None, "gsl_sf_Shi({0})"),
    "Chi": Spelling("special.shichi({0})[1]", "mp.chi({0})", None, "gsl_sf_Chi({0})"),
    "fresnels": Spelling("special.fresnel({0})[0]", "mp.fresnels({0})", None, None),
    "fresnelc": Spelling("special.fresnel({0})[1]", "mp.fresnelc({0})", None, None),
    "airyai": Spelling(
        "special.airy({0})[0]", "mp.airyai({0})", None, "gsl_sf_airy_Ai({0}, GSL_PREC_DOUBLE)"
    ),
    "airybi": Spelling(
        "special.airy({0})[2]", "mp.airybi({0})", None, "gsl_sf_airy_Bi({0}, GSL_PREC_DOUBLE)"
    ),
    "airyaiprime": Spelling(
        "special.airy({0})[1]", "mp.airyai({0}, 1)", None, "gsl_sf_airy_Ai_deriv({0}, GSL_PREC_DOUBLE)"
    ),
    "airybiprime": Spelling(
        "special.airy({0})[3]", "mp.airybi({0}, 1)", None, "gsl_sf_airy_Bi_deriv({0}, GSL_PREC_DOUBLE)"
    ),
}
