import json
import pickle
from pathlib import Path

import pytest
import sympy
from sympy import Symbol

from symasym.algebra.graded import Graded
from symasym.theory import distribution
from symasym.theory.canonical import array_integrates_to_one, canonical

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "canonical.json").read_text())
FORMS = ["exponential", "location"]


def read(text):
    return sympy.sympify(text, locals={"gamma": Symbol("gamma")})


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("degree", [4, 5])
def test_reference_arrays_and_distribution_functions(degree, form):
    model, expected = canonical(degree, form), REFERENCE[form][f"degree {degree}"]
    for row, texts in zip(model.array, expected["array"], strict=True):
        for entry, text in zip(row, texts, strict=True):
            assert sympy.expand(sympy.expand_log(entry) - read(text)) == 0
    assert list(model.cdf_terms.values()) == [read(text) for text in expected["cdf_terms"].values()]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("degree", [3, 4, 7, 10])
def test_checks_hold(degree, form):
    assert [check.holds for check in canonical(degree, form).checks] == [True] * (2 + (degree > 3))


def printed_entries():
    """Entries of the degree-4 arrays as they have been seen in print: (form, place, 1/n coefficient)."""
    ring = canonical(4, "exponential").ring
    a3, a4, g = ring["alpha3"], ring["alpha4"], ring["gamma"]
    return [
        ("exponential", (0, 2), (-a4 - 2 * a3**2 - 5 * g) / 2),
        ("exponential", (0, 2), (a4 - 2 * a3**2 - 5 * g) / 2),
        ("exponential", (0, 4), a4 - 3 * a3**2),
        ("location", (1, 3), -a4),
        ("location", (2, 2), -a4 - g),
    ]


@pytest.mark.parametrize(("form", "place", "printed"), printed_entries())
def test_misprinted_entries_fail_the_integral(form, place, printed):
    model = canonical(4, form)
    entry = Graded((*model.entries[place].terms[:2], printed))
    assert not array_integrates_to_one({**model.entries, place: entry}, model.ring)


def test_misprinted_normal_constant_fails_the_integral():
    model = canonical(4, "exponential")
    # −log 2π for −½ log 2π multiplies the mass by a constant, whatever its value: r stands for it.
    corner = model.entries[0, 0] + model.ring["r"]
    assert not array_integrates_to_one({**model.entries, (0, 0): corner}, model.ring)


def test_location_row_that_lost_an_entry_fails_the_integral():
    model = canonical(4, "location")
    right = {place: entry.at_zero("gamma") for place, entry in model.entries.items()}
    lost = {(0, 2): right[0, 2] + right[0, 3], (0, 3): right[0, 4], (0, 4): right[0, 4] * 0}
    assert array_integrates_to_one(right, model.ring)
    assert not array_integrates_to_one(right | lost, model.ring)


def test_distribution_checks_fail_on_a_spoiled_series():
    model = canonical(4, "exponential")
    zero = model.ring.zero
    spoiled = model.cdf_series + Graded((zero, zero, model.ring["gamma"]))
    assert not distribution.differentiates_to(spoiled, model.first_row.density)
    assert not distribution.is_free_of_gamma(spoiled)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order", [1, 2, 3])
def test_recorded_equations_give_the_recorded_solution(form, order):
    solved = canonical(5, form).solved(order)
    assert sympy.solve(solved.equations, list(solved.solution)) == solved.solution


def test_pickles():
    assert pickle.loads(pickle.dumps(canonical(4, "location"))).array == canonical(4, "location").array
