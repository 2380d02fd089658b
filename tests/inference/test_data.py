"""Data files as people save them, data frames, and formulas."""

import numpy as np
import pandas
import pytest

from symasym import DataError, ModelError, infer
from symasym.inference.formula import read_formula

DATA = {"y": [1.5, 2.25, 4, -3.5, 6.125, 7], "x": [1, 2, 3, 4, 5, 1200], "g": list("abacbc")}
CLEAN = pandas.DataFrame(DATA).to_csv(index=False)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def fitted(data, formula="y ~ x + g", **options):
    return infer(formula, data, family="norm", **options).parameters


def saved(folder, text):
    (folder / "data.csv").write_bytes(text.encode())
    return folder / "data.csv"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        SEMICOLONS.replace(";", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("y,x,g", " Y , X ,G"),
        CLEAN.replace(",", ", ").replace("-", "−"),
        CLEAN.replace("\n", "\n\n") + ",,\n",
        CLEAN.replace("\n", ",,\n"),
        "Trial of 2020\n\n" + CLEAN,
        "Trial, second part\n" + CLEAN,
        "Trial;;\n;;\n" + SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace("1200", "1.200,00"),
        CLEAN.replace("1200", '"1,200.0"'),
        pandas.DataFrame(DATA).to_csv(),
        pandas.DataFrame(DATA).to_csv(sep="\t", index_label=False),
        pandas.DataFrame(DATA).to_csv(decimal=",", index=False),
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    assert fitted(saved(tmp_path, text)) == pytest.approx(fitted(DATA))


@pytest.mark.parametrize("text", ["y\n1.5\n2\n4\n", "Title\ny\n1,5\n2\n4\n", "time\n1,5\n2,0\n4,0\n"])
def test_a_single_column(text, tmp_path):
    assert infer("expon", saved(tmp_path, text)).estimate == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SEMICOLONS.replace("1200", "1.200"), "line 7: '1.200' in x is ambiguous"),
        (CLEAN.replace("1200", '"1,200"'), "line 7: '1,200' in x is ambiguous"),
        (CLEAN.replace("1200", "1,200"), "line 7: 4 fields, but the header has 3"),
        (CLEAN.replace("1200", "12OO"), "line 7: '12OO' in x is not a number"),
        (CLEAN.replace("1200", "NA"), r"missing values in x, at row 6 \(line 7"),
        (CLEAN.replace("1200", "inf"), "x is not finite at row 6"),
        (CLEAN.replace("y,x,g", "y,x,x"), "no column g|more than one column is named x"),
        (CLEAN.replace("y,x,g", "y,xx,g"), "no column x; did you mean xx"),
        (CLEAN.replace("1200,c", "1200,C"), "labels 'C' and 'c'"),
        ("1,2\n3,4\n", "needs a header"),
        ("y,x,g\n", "needs a header"),
        ("", "needs a header"),
    ],
)
def test_faults_in_a_file_are_named(text, message, tmp_path):
    with pytest.raises(DataError, match=message):
        fitted(saved(tmp_path, text))


def test_missing_values_are_dropped_only_on_request():
    frame = pandas.concat([pandas.DataFrame(DATA), pandas.DataFrame({"y": [3.0], "x": [1]})]).convert_dtypes()
    with pytest.raises(DataError, match="missing values in g, at row 7"):
        fitted(frame)
    assert infer("y ~ x", frame, family="norm").observations == 7
    fit = infer("y ~ x + g", frame, family="norm", drop_missing=True)
    assert fit.parameters == pytest.approx(fitted(DATA))
    assert "left out for missing values: 1" in fit.summary().notes[0]


def test_factors_follow_a_data_frame_s_order():
    frame = pandas.DataFrame(DATA).assign(g=pandas.Categorical(DATA["g"], categories=list("cbaz")))
    means = frame.groupby("g", observed=True).y.mean()
    expected = {"Intercept": means["c"], "g[T.b]": means["b"] - means["c"], "g[T.a]": means["a"] - means["c"]}
    found = fitted(frame, "y ~ g")
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_terms_of_a_formula():
    random = np.random.default_rng(0)
    y, a, b = random.uniform(1, 2, (3, 30))
    k = np.arange(30) % 3 + 9
    formula = "log(y) ~ I((a + `b b`)^2) + a:np.sqrt(`b b`) + C(k) + offset(2*a) - 1"
    columns = np.column_stack([(a + b) ** 2, k == 9, k == 10, k == 11, a * b**0.5])
    found = fitted({"y": y, "a": a, "b b": b, "k": k}, formula)
    assert list(found)[1:4] == ["C(k)[9]", "C(k)[10]", "C(k)[11]"]
    assert list(found.values())[:-1] == pytest.approx(np.linalg.lstsq(columns, np.log(y) - 2 * a)[0])


def test_a_dot_stands_for_the_other_columns():
    assert fitted(DATA, "y ~ .") == pytest.approx(fitted(DATA))


def test_columns_named_like_the_family_s_own_symbols():
    data = {"eta": DATA["y"], "scale": DATA["x"], "y": DATA["g"]}
    assert list(fitted(data, "eta ~ scale + y").values()) == pytest.approx(list(fitted(DATA).values()))


def test_awkward_names_in_an_interest():
    fit = infer("y ~ g", DATA, family="norm", interest="g[T.b] - `g[T.c]`")
    assert fit.estimate == pytest.approx(fit.parameters["g[T.b]"] - fit.parameters["g[T.c]"])


@pytest.mark.parametrize(
    "term",
    ["open('made', 'w')", "{open('made', 'w')}", "I(x.sum())", "C(g, print())", "I(x[0])", "(x", "x | g"],
)
def test_a_formula_runs_no_python(term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError):
        fitted(DATA, f"y ~ {term}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("terms", ["x", "g + x", "x+g+x"])
def test_a_plain_sum_is_read_as_formulaic_reads_it(terms):
    assert read_formula(f"y ~ {terms}") == read_formula(f"y ~ ({terms})")
