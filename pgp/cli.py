"""`pgpnet <verb>`, which the root scripts share. A command's modules are imported only when it runs."""

import io
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

from . import __version__
from .composing.options import ComposeOptions, DemoOptions
from .datasets.options import ConvertOptions
from .embedding.options import TrainEmbedderOptions, ValEmbedderOptions
from .errors import UserError, did_you_mean
from .evaluation.options import ValOptions
from .explaining.options import ExplainOptions
from .flags import Options
from .identification.options import EnrolOptions, IdentifyOptions
from .inference.options import DetectOptions
from .machine import yield_idle_threads
from .models.options import ExportOptions
from .priors.options import GraphsOptions
from .training.options import TrainOptions
from .web.options import ServeOptions

log = logging.getLogger("pgp")

FAILED, MISMATCH, UNSURE, INTERRUPTED = 1, 3, 4, 130
_EXTRAS = {
    "web": "fastapi starlette pydantic uvicorn segno ifaddr".split(),
    "train": """torch torchvision timm pytorch_metric_learning onnx networkx matplotlib faster_coco_eval psutil
        tqdm""".split(),
}


class Command(NamedTuple):
    options: type[Options]
    module: str  # has run(options)


COMMANDS = {
    "demo": Command(DemoOptions, "pgp.composing.demo"),
    "train": Command(TrainOptions, "pgp.training.command"),
    "val": Command(ValOptions, "pgp.evaluation.command"),
    "detect": Command(DetectOptions, "pgp.inference.command"),
    "enrol": Command(EnrolOptions, "pgp.identification.enrol"),
    "identify": Command(IdentifyOptions, "pgp.identification.identify"),
    "serve": Command(ServeOptions, "pgp.web.command"),
    "export": Command(ExportOptions, "pgp.models.export"),
    "compose": Command(ComposeOptions, "pgp.composing.command"),
    "convert": Command(ConvertOptions, "pgp.datasets.convert"),
    "explain": Command(ExplainOptions, "pgp.explaining.command"),
    "graphs": Command(GraphsOptions, "pgp.priors.command"),
    "train-embedder": Command(TrainEmbedderOptions, "pgp.embedding.training"),
    "val-embedder": Command(ValEmbedderOptions, "pgp.embedding.scoring"),
}


def run(verb: str, **flags: Any) -> Any:
    """Run a command from Python. Keywords are its flags; bad input raises UserError."""
    _log_to_console()
    options = COMMANDS[verb].options.of(flags)
    if getattr(options, "save_conf", False) and not getattr(options, "save_txt", False):
        log.warning("--save-conf adds a column to the files of --save-txt, and does nothing without it")
    yield_idle_threads()
    try:
        return import_module(COMMANDS[verb].module).run(options)
    except ModuleNotFoundError as error:
        if not (extra := next((extra for extra, modules in _EXTRAS.items() if error.name in modules), None)):
            raise
        raise UserError(
            f"This needs {error.name}, which is in the extra `{extra}`. Install pgpnet again as you did, with "
            f'[{extra}] added. In its folder, that is: pip install ".[{extra}]"'
        ) from None


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    verb, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if verb in ("-h", "--help", "--version"):
        summaries = "".join(f"\n  {name:16}{command.options.__doc__}" for name, command in COMMANDS.items())
        print(f"pgpnet {__version__}" if verb == "--version" else f"usage: pgpnet COMMAND [--help]\n{summaries}")
        return 0
    _log_to_console()
    try:
        if verb not in COMMANDS:
            raise UserError(f"There is no command `{verb}`.{did_you_mean(verb, COMMANDS)} See `pgpnet --help`.")
        outcome = run(verb, **COMMANDS[verb].options.parse(rest, f"pgpnet {verb}"))
    except UserError as error:
        log.error(error)
        return FAILED
    except OSError as error:  # such as a full disk or a read-only folder
        log.error(f"{error.filename}: {error.strerror}." if error.filename else error)
        return FAILED
    except KeyboardInterrupt:
        log.error("Interrupted." + (" Continue with --resume." if verb.startswith("train") else ""))
        return INTERRUPTED
    if getattr(outcome, "failed", 0):
        return FAILED
    verdicts = getattr(outcome, "verdicts", ())
    return MISMATCH if "mismatch" in verdicts else UNSURE if "unsure" in verdicts else 0


class _Console(logging.Handler):
    """Progress goes to standard output; warnings and errors, marked as such, to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        is_problem = record.levelno >= logging.WARNING
        prefix = f"{record.levelname.capitalize()}: " if is_problem else ""
        print(prefix + record.getMessage(), file=sys.stderr if is_problem else sys.stdout, flush=True)


def _log_to_console() -> None:
    if not log.handlers:
        log.addHandler(_Console())
        log.setLevel(logging.INFO)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a console that cannot show a name must not end a run
