"""Reading users' text files, and writing results so that a kill never leaves half of one."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from .errors import UserError

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path to write, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}.partial{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, contents: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(contents)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with (
        atomic(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows(map(spreadsheet_safe, rows))


def spreadsheet_safe(row: Sequence[object]) -> list[object]:
    """The row with a quote before any text that a spreadsheet would run as a formula."""
    return [f"'{c}" if isinstance(c, str) and c.lstrip().startswith(("=", "+", "-", "@")) else c for c in row]


def folder_name(name: str) -> str:
    """A drug's name as one harmless path component: `500mg/5ml` must not make a subfolder."""
    safe = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name).encode()[:200].decode(errors="ignore").strip(" .")
    return f"_{safe}" if not safe or _RESERVED_ON_WINDOWS.fullmatch(safe) else safe


def new_run_folder(project: str, name: str, exist_ok: bool) -> Path:
    """`project/name`, or the first of `name2`, `name3`, ... that is free."""
    first = Path(project, name).expanduser()
    first.parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = Path(f"{first}{number}") if number > 1 else first
        try:
            folder.mkdir()
        except FileExistsError:
            if not (exist_ok and folder.is_dir()):
                continue
        break
    return folder


def bundled(folder: str) -> Path:
    """`data` or `weights`, which lie in the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def cache_folder() -> Path:
    """Where downloads and resized photos are kept. Anything in it can be deleted."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pgpnet"
