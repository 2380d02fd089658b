"""A test that stops for want of a tool is skipped, on a machine that does lack the tool. CI has them all."""

import shutil

import pytest

# Each tool, with the words in which its absence shows.
SIGNS = {
    "cc": ("needs a C compiler", "'cc'"),
    "gsl-config": ("needs GSL", "gsl/gsl_"),
    "pdftotext": ("'pdftotext'",),
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        text = f"{error} {getattr(error, 'stderr', '')}"
        for tool, signs in SIGNS.items():
            if any(sign in text for sign in signs) and not shutil.which(tool):
                pytest.skip(f"needs {tool}")
        raise
