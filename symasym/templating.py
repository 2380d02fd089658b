"""The Jinja2 templates, for documents and for code."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def environment(**options: Any) -> Environment:
    """An environment over templates/, in which a missing value is an error."""
    defaults = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}
    return Environment(loader=PackageLoader("symasym"), undefined=StrictUndefined, **{**defaults, **options})
