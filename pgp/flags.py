"""Command-line flags, declared once as the fields of a frozen dataclass."""

import argparse
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, NoReturn, Self

from .errors import UserError, did_you_mean


def flag(
    default: Any, help: str, *aliases: str, within: tuple[float, float] | None = None, **argparse_options: Any
) -> Any:
    """A field that is also a flag. Its type is that of the default, unless `type` is given."""
    metadata = {"help": help, "aliases": aliases, "within": within, "argparse": argparse_options}
    return field(default=default, metadata=metadata)


def operand(default: Any, help: str, shown_as: str, nargs: str = "?") -> Any:
    """A field that is given by its place on the command line."""
    # With no type, argparse leaves out an operand that was not given, as it does a flag.
    return flag(default, help, metavar=shown_as, nargs=nargs, type=None)


def at_least(least: int) -> tuple[float, float]:
    return least, math.inf


REQUIRED = MISSING
FRACTION = (0, 1)
SEEDS = (0, 2**32 - 1)
SIZE_ALIASES = ("--img", "--img-size")
DEVICE_HELP = "cpu, mps, or a CUDA number such as 0; by default the best there is"


def spelled(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """`REFUSED` maps each YOLOv5 flag that we leave out to what to do instead."""

    REFUSED: ClassVar[Mapping[str, str]] = {}

    def __post_init__(self) -> None:
        for option in fields(self):
            value, limits = getattr(self, option.name), option.metadata["within"]
            choices = option.metadata["argparse"].get("choices")
            for item in [] if value is None else value if isinstance(value, list) else [value]:
                if limits and not limits[0] <= item <= limits[1]:
                    allowed = f"{limits[0]} or more" if limits[1] == math.inf else f"from {limits[0]} to {limits[1]}"
                    raise UserError(f"{spelled(option.name)} is {item}; it must be {allowed}.")
                if choices and item not in choices:
                    raise UserError(f"{spelled(option.name)} is {item}; use {' or '.join(choices)}.")

    @classmethod
    def parse(cls, arguments: Sequence[str], program: str) -> dict[str, Any]:
        """The flags that were typed, and no defaults."""
        parser = _Parser(program, description=cls.__doc__, argument_default=argparse.SUPPRESS)
        for option in fields(cls):
            default, extras = option.default, option.metadata["argparse"]
            value_type = str if default is None or default is REQUIRED else type(default)
            kind = {"action": "store_true"} if default is False else {"type": value_type}
            shown = "" if default in (None, False, REQUIRED, "") else f" (default: {default})"
            names = (option.name,) if "metavar" in extras else (spelled(option.name), *option.metadata["aliases"])
            parser.add_argument(*names, help=option.metadata["help"] + shown, **{**kind, **extras})
        for name in cls.REFUSED:
            parser.add_argument(*{spelled(name), f"--{name}"}, dest=name, nargs="*", help=argparse.SUPPRESS)
        return vars(parser.parse_intermixed_args(arguments))

    @classmethod
    def accept(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Keyword arguments as the flags would give them: aliases resolved, paths as text, lone values listed."""
        options = {option.name: option for option in fields(cls)}
        aliases = {a[2:].replace("-", "_"): name for name, o in options.items() for a in o.metadata["aliases"]}
        accepted = {}
        for typed, value in given.items():
            name = aliases.get(typed, typed)
            if name in cls.REFUSED and value is False:
                continue
            if name in cls.REFUSED:
                raise UserError(f"YOLOv5's {spelled(name)} is not supported. {cls.REFUSED[name]}")
            if name not in options:
                raise UserError(f"There is no option `{name}`.{did_you_mean(name, options)}")
            if value is True:  # as for a flag that is given bare
                value = options[name].metadata["argparse"].get("const", True)
            values = [os.fspath(v) if isinstance(v, os.PathLike) else v for v in _listed(value)]
            is_list = options[name].metadata["argparse"].get("nargs") in ("+", "*") and value is not None
            accepted[name] = values if is_list else str(value) if name == "device" else values[0]
        return accepted

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        accepted = cls.accept(given)
        for option in fields(cls):
            if option.default is REQUIRED and option.name not in accepted:
                shown = option.metadata["argparse"].get("metavar", spelled(option.name))
                raise UserError(f"{shown} is needed: {option.metadata['help']}.")
        return cls(**accepted)


@dataclass(frozen=True, kw_only=True)
class FolderOptions(Options):
    """Of the commands that write a run folder."""

    name: str = flag("exp", "the run's folder; if it is taken, exp2, exp3, ...")
    exist_ok: bool = flag(False, "write into the run's folder even if it exists")


@dataclass(frozen=True, kw_only=True)
class RunOptions(FolderOptions):
    """Of those that also run a network."""

    device: str = flag("", DEVICE_HELP)


def _listed(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple | range | set) else [value]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")
