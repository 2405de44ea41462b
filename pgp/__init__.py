"""Find and name every pill in a photo."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import UserError

if TYPE_CHECKING:
    from .identification.gallery import Gallery
    from .inference.detector import Detector
    from .inference.results import Candidate, Check, Pill, Result

__all__ = ["Candidate", "Check", "Detector", "Gallery", "Pill", "Result", "UserError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that each command pays only for what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'pgp' has no attribute {name!r}")
    homes = {"Detector": "pgp.inference.detector", "Gallery": "pgp.identification.gallery"}
    return getattr(import_module(homes.get(name, "pgp.inference.results")), name)
