"""Each continuous family derives in both forms for each regular parameter."""

import pytest

import symasym

VALUES = {"loc": 0.2, "scale": 1.7, "n": 9, "rho": 0.4, "c": 0.35, "a": 2.5}
QUICK = {"t-loc", "gamma-a", "weibull_min-c", "rice-b", "beta-b", "genpareto-scale", "correlation-rho"}


def cases():
    for name, family in symasym.families().items():
        model = family.general
        ends = model.bounds(model.variable)
        for argument in () if model.discrete else family.arguments:
            label = f"{name}-{argument}"
            if (
                label != "skewnorm-a"
                and argument not in family.known
                and not any(e.has(argument) for e in ends)
            ):
                yield pytest.param(
                    name, argument.name, id=label, marks=() if label in QUICK else pytest.mark.slow
                )


def test_one_observation_cannot_estimate_a_skewness():
    with pytest.raises(symasym.ModelError, match="no maximum"):
        symasym.derive("skewnorm", parameter="a")


def values_for(name):
    return {key.name: VALUES.get(key.name, 1.6) for key in symasym.families()[name].arguments}


@pytest.mark.parametrize(("name", "parameter"), list(cases()))
def test_symbolic_point(name, parameter):
    for form in ("exponential", "location"):
        derivation = symasym.derive(name, parameter=parameter, form=form)
        assert derivation.checks
        assert all(check.holds for check in derivation.checks)


@pytest.mark.parametrize(("name", "parameter"), list(cases()))
def test_the_two_forms_are_related_at_a_numeric_point(name, parameter):
    at = values_for(name)
    found = {}
    for form in ("exponential", "location"):
        derivation = symasym.derive(name, parameter=parameter, form=form, at=at)
        found[form] = [float(derivation.value(key)) for key in ("alpha3", "alpha4", "gamma")]
    alpha3, alpha4, gamma = found["location"]
    expected = [-2 * alpha3, 9 * alpha3**2 - 3 * alpha4, gamma - alpha4 + alpha3**2]
    assert found["exponential"] == pytest.approx(expected, rel=1e-10, abs=1e-10)
