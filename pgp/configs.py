"""Find and read the YAMLs behind --data, --cfg and --hyp."""

from pathlib import Path
from typing import Any

import yaml

from .errors import UserError, did_you_mean
from .files import bundled, read_text

BUNDLED = bundled("data")


def find_config(name: str, beside: Path = Path()) -> Path:
    """An existing path, or else the bundled file of that name."""
    path = beside / Path(name).expanduser()
    if path.is_file():
        return path
    ours = {file.name: file for file in BUNDLED.rglob("*.yaml")}
    # A mistyped path must not fall back on a bundled file; YOLOv5's usual folders may be named.
    if Path(name).parent.as_posix() in (".", "data", "data/hyps", "data/models", "models") and path.name in ours:
        return ours[path.name]
    if "://" in name:
        raise UserError(f"{name} is a URL. Download the file and give its path.")
    raise UserError(f"{path} does not exist.{did_you_mean(path.name, ours)}")


def read_yaml(path: Path, as_text: bool = False) -> dict[str, Any]:
    """A YAML mapping, with lower-case keys. `as_text` keeps values as typed: a drug named 007 or NO stays so."""
    text = read_text(path).expandtabs(2).replace("\xa0", " ")  # YAML knows no tab or no-break space as a space
    try:
        contents = yaml.load(text, yaml.BaseLoader if as_text else yaml.SafeLoader)
        _refuse_repeated_keys(path, yaml.compose(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        raise UserError(f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML ({problem}).") from None
    if not isinstance(contents, dict):
        raise UserError(f"{path} should hold lines of the form `key: value`.")
    return {str(key).lower(): value for key, value in contents.items()}


def read_extended(path: Path, chain: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A YAML laid over the one that its `extends` key names. Mappings merge key by key."""
    if path.resolve() in chain:
        raise UserError(f"{path} extends itself. Remove `extends`, or give the file another name.")
    contents = read_yaml(path)
    if "extends" not in contents:
        return contents
    base = read_extended(find_config(str(contents.pop("extends")), path.parent), (*chain, path.resolve()))
    for key, value in contents.items():
        base[key] = base[key] | value if isinstance(value, dict) and isinstance(base.get(key), dict) else value
    return base


def _refuse_repeated_keys(path: Path, node: yaml.Node | None) -> None:
    """PyYAML would silently keep the last, and so rename a class or swap a split."""
    if isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if (name := str(key.value).lower()) in lines:
                raise UserError(f"{path}, line {line}: `{key.value}` is already on line {lines[name]}. Keep one.")
            lines[name] = line
            _refuse_repeated_keys(path, value)
