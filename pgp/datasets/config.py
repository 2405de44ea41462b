"""The data YAML: where a data set is, and what its classes are called."""

import logging
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pgp.configs import BUNDLED, find_config, read_yaml
from pgp.errors import UserError

log = logging.getLogger(__name__)

MOST_CLASSES = 5000  # the prior graphs are dense tables of classes by classes
_SPLITS = frozenset(["train", "val", "test"])
_KEYS = _SPLITS | {"path", "format", "names", "prescriptions", "val_fraction", "split_by"}
_BLANK = ("", "null", "~", "None")
VAIPE_HELP = (
    "Get VAIPE from smarthealth.vinuni.edu.vn/resources, or from Kaggle: tommyngx/vaipepill2022 (the challenge "
    "release) or anhduy091100/vaipe-minimal-dataset (the paper's). Unpack it so that public_train/ or pills/ lies in "
    "one of these folders, or give its folder to --data. To try things without it, use --data demo.yaml."
)


@dataclass(frozen=True)
class DataConfig:
    file: Path
    root: Path
    format: str  # yolo, vaipe or demo
    names: list[str]
    splits: dict[str, list[str]]  # train, val and test: folders or lists of photos, relative to the root
    prescriptions: Path | None
    val_fraction: float
    split_by: str


def load_data_config(name: str) -> DataConfig:
    """From a YAML's path or bundled name, a folder that holds `data.yaml`, or a VAIPE download."""
    given = Path(name).expanduser()
    yamls = [*given.glob("*.yaml"), *given.glob("*.yml")]
    own_yaml = yamls[0] if len(yamls) == 1 and not is_vaipe(given) else given / "data.yaml"
    download = given if is_vaipe(given) and not own_yaml.is_file() else None
    if given.is_dir() and not download and not own_yaml.is_file():
        raise UserError(f"{given} holds no data.yaml, and neither of VAIPE's folders, public_train/ and pills/.")
    file = BUNDLED / "vaipe.yaml" if download else own_yaml if given.is_dir() else find_config(name)
    settings = {key: value for key, value in read_yaml(file, as_text=True).items() if value not in _BLANK}
    if "valid" in settings:
        settings.setdefault("val", settings["valid"])

    for key in settings.keys() - _KEYS:  # others pass, since exports add their own
        if meant := get_close_matches(key, _KEYS - settings.keys(), cutoff=0.85):
            raise UserError(f"{file}: `{key}` is not understood. Did you mean {meant[0]}?")

    kind = _choice(file, settings, "format", ("yolo", "vaipe", "demo"))
    splits = {key: list(map(_path, _listed(settings[key]))) for key in settings if key in _SPLITS}
    if download:
        root = download.resolve()
    elif "path" in settings or kind != "yolo":
        root = _root(file, _path(settings.get("path", ".")), kind)
    else:
        root = _root_of_splits(file, [entry for entries in splits.values() for entry in entries])
    try:
        val_fraction = float(settings.get("val_fraction", 0.1))
    except TypeError, ValueError:
        val_fraction = 0
    if not 0 < val_fraction < 1:
        raise UserError(f"{file}: val_fraction must be a number between 0 and 1, such as 0.1.")
    return DataConfig(
        file=file,
        root=root,
        format="vaipe" if is_vaipe(root) else kind,
        names=_names(file, settings),
        splits=splits,
        prescriptions=root / _path(settings["prescriptions"]) if "prescriptions" in settings else None,
        val_fraction=val_fraction,
        split_by=_choice(file, settings, "split_by", ("prescription", "photo")),
    )


def is_vaipe(folder: Path) -> bool:
    return (folder / "public_train/pill").is_dir() or any((folder / "pills/labels").glob("*.json"))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _path(value: Any) -> str:
    return str(value).strip().replace("\\", "/")


def _choice(file: Path, settings: dict[str, Any], key: str, choices: tuple[str, ...]) -> str:
    value = str(settings.get(key, choices[0])).lower()
    if value not in choices:
        raise UserError(f"{file}: {key} is {value}; use one of {', '.join(choices)}.")
    return value


def _bases(file: Path) -> list[Path]:
    """Relative paths are tried from the YAML's folder, from the project's as in YOLOv5, then from the working one."""
    return [base.resolve() for base in (file.parent, BUNDLED.parent, Path())]


def _root_of_splits(file: Path, entries: list[str]) -> Path:
    inner = [entry.removeprefix("../") for entry in entries]
    holds = [base for base in _bases(file) if any((base / entry).exists() for entry in (*entries, *inner))]
    return (holds or _bases(file))[0]


def _root(file: Path, path: str, kind: str) -> Path:
    given = Path(path).expanduser()
    if kind == "demo":
        return given.resolve()
    places = list(dict.fromkeys((base / given).resolve() for base in _bases(file)))
    for place in places:
        if is_vaipe(place) if kind == "vaipe" else place.is_dir():
            return place
    tried = "".join(f"\n  {place}" for place in places)
    remedy = VAIPE_HELP if kind == "vaipe" else "Put the data there, or correct `path`. A `download` key is never run."
    raise UserError(f"The data set of {file} was not found. Looked in:{tried}\n{remedy}")


def _names(file: Path, settings: dict[str, Any]) -> list[str]:
    names = settings.get("names")
    if isinstance(names, dict):
        by_id = {int(key): value for key, value in names.items() if key.isdecimal()}
        if missing := [index for index in range(len(names)) if index not in by_id]:
            raise UserError(f"{file}: the ids in `names` must run from 0 with no gap, but {missing[0]} is missing.")
        names = [by_id[index] for index in range(len(names))]
    if not isinstance(names, list) or not names:
        raise UserError(f"{file} needs `names`, a list of the classes such as `names: [aspirin, metformin]`.")
    for index, name in enumerate(names):
        if not isinstance(name, str) or not name.strip():
            raise UserError(f"{file}: class {index} has no plain name. Put the name in quotes.")
    if len(names) > MOST_CLASSES:
        raise UserError(f"{file} has {len(names):,} classes, over the limit of {MOST_CLASSES:,}.")
    if settings.get("nc", str(len(names))) != str(len(names)):
        log.warning(f"{file}: nc is {settings['nc']}, but there are {len(names)} names. The names count.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        log.warning(
            f"{file}: several classes are called {repeated[0]!r}, and will be counted together. "
            "A name with # in it needs quotes."
        )
    return [" ".join(name.split()) for name in names]
