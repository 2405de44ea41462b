"""Matplotlib figures, drawn without pyplot's global state."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .files import atomic


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A page of that many inches, saved when the block ends. A drug's name is text, never TeX."""
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        page = Figure((width, height), dpi=120, layout="constrained")
        yield page
        with atomic(path) as temporary:
            page.savefig(temporary)
