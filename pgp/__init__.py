"""Find and name every pill in a photo."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import UserError

if TYPE_CHECKING:
    from .inference.detector import Detector
    from .inference.results import Candidate, Pill, Result

__all__ = ["Candidate", "Detector", "Pill", "Result", "UserError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that each command pays only for what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'pgp' has no attribute {name!r}")
    return getattr(import_module("pgp.inference.detector" if name == "Detector" else "pgp.inference.results"), name)
