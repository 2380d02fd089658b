"""Higher-order likelihood asymptotics from a typed log-density.

Names load on first use, so that `import symasym` and `symasym --help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symasym.errors import DataError, ModelError, SymasymError, UsageError

if TYPE_CHECKING:
    from symasym.api.derivation import Derivation, derive
    from symasym.api.fit import Fit, infer
    from symasym.api.moments import moments
    from symasym.models.catalogue import families
    from symasym.models.model import Model
    from symasym.models.reader import read_expression

__version__ = "0.2.0"
__all__ = [
    "DataError",
    "Derivation",
    "Fit",
    "Model",
    "ModelError",
    "SymasymError",
    "UsageError",
    "derive",
    "families",
    "infer",
    "moments",
    "read_expression",
]

_HOMES = {
    "Derivation": "api.derivation",
    "derive": "api.derivation",
    "Fit": "api.fit",
    "infer": "api.fit",
    "moments": "api.moments",
    "families": "models.catalogue",
    "Model": "models.model",
    "read_expression": "models.reader",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symasym' has no attribute {name!r}")
    return getattr(import_module(f"symasym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
