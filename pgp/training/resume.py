"""--resume: find the run, and honour or refuse each flag that comes with it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pgp.errors import UserError
from pgp.flags import spelled
from pgp.models.checkpoint import Stored

from .options import LoopOptions

# These may change midway. `data` may too, since data sets move; its names are checked.
_FREE = frozenset("data epochs patience device workers cache save_period noval noplots noamp opinion_steps".split())


def find_run[Options: LoopOptions, Saved: Stored](
    options: Options, load: Callable[[Path], Saved]
) -> tuple[Options, Saved, Path]:
    """The options to go on with, the checkpoint, and the run's folder."""
    path = _last_checkpoint(options)
    checkpoint = load(path)
    if checkpoint.training is None:
        raise UserError(f"{path} holds no optimiser state. Resume from last.pt, or start anew with --weights {path}.")
    saved = type(options)(**checkpoint.training["options"])
    for name in sorted(options.typed - _FREE - {"resume", "project", "name", "exist_ok"}):
        given, before = getattr(options, name), getattr(saved, name)
        if given != before and (name, given) != ("batch_size", -1):
            raise UserError(
                f"{spelled(name)} {given} cannot change a run that began with {before!r}. "
                f"Leave it out, or start a new run with --weights {path}."
            )
    folder = path.parent.parent if path.parent.name == "weights" else path.parent
    project = options.project if "project" in options.typed else folder.parent
    named = Path(project, options.name if "name" in options.typed else folder.name)
    if named.resolve() != folder.resolve():
        raise UserError(f"A run resumes in its own folder, {folder}. To go on in {named}, copy it there first.")
    return replace(saved, **{name: getattr(options, name) for name in options.typed & _FREE}), checkpoint, folder


def _last_checkpoint(options: LoopOptions) -> Path:
    if options.resume is True and Path(options.weights or "").name == "last.pt":
        raise UserError(f"To continue that run, use --resume {options.weights} without --weights.")
    if isinstance(options.resume, str):
        place = Path(options.resume).expanduser()
        if not place.is_dir():
            return place
    elif "name" in options.typed:
        place = Path(options.project, options.name)
    else:
        place = Path(options.project if "project" in options.typed else "")
    if newest := max(place.rglob("last*.pt"), key=lambda path: path.stat().st_mtime, default=None):
        return newest
    raise UserError(
        f"There is no last.pt below {place.resolve()}. Give its path: --resume runs/train/exp/weights/last.pt"
    )
