"""Time whole processes or single calls, ours and a peer's, in turn. Linux only."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pgp.cli import MISMATCH, UNSURE

ROOT = Path(__file__).resolve().parents[1]

Command = Sequence[object]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


def absolute(path: str) -> Path:
    return Path(path).absolute()  # not resolved: a virtual environment's Python is a link


def peer_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--peer", type=absolute, required=True, help="the Python of the peers' environment")
    parser.add_argument("--coco", type=absolute, required=True, help="YOLOv5's yolov5n.pt")
    parser.add_argument("--photos", type=absolute, required=True, help="a folder of a few 12 MP photos")
    parser.add_argument("--repeats", type=int, default=3)
    return parser


def ours(script: str, *flags: object) -> Command:
    return [sys.executable, ROOT / script, *flags]


def pgpnet(*arguments: object) -> Command:
    return [Path(sys.executable).with_name("pgpnet"), *arguments]


def peer(python: Path, scratch: Path, *arguments: object) -> Command:
    """The peers phone home and fetch a font, so they run without a network and are handed one."""
    shutil.copy(ROOT / "pgp/inference/fonts/DejaVuSans.ttf", scratch / "Arial.ttf")
    settings = ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1", "YOLO_OFFLINE=true", "YOLO_AUTOINSTALL=false"]
    folders = [f"YOLOV5_CONFIG_DIR={scratch}", f"YOLO_CONFIG_DIR={scratch}"]
    return ["unshare", "-rn", "env", *settings, *folders, python, *arguments]


def copies(photos: Path, times: int, folder: Path) -> list[Path]:
    folder.mkdir(parents=True)
    sources = sorted(photos.iterdir())
    return [Path(shutil.copyfile(photo, folder / f"{copy}-{photo.name}")) for copy in range(times) for photo in sources]


def measure(command: Command, scratch: Path) -> Cost:
    """Run in `scratch`, since the checkout's yolov5/ would shadow the peer's."""
    log = scratch / "output.txt"
    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=scratch, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, MISMATCH, UNSURE):
        sys.exit(f"{command} failed:\n{log.read_text()[-3000:]}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare(title: str, commands: Mapping[str, Command], repeats: int, scratch: Path) -> None:
    """Print the medians of alternating runs, and how many times as long each takes as the first."""
    rounds = [[measure(command, scratch) for command in commands.values()] for _ in range(repeats)]
    medians = [Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    print(title)
    for name, cost in zip(commands, medians, strict=True):
        ratio = cost.seconds / medians[0].seconds
        print(f"  {name:24}{cost.seconds:8.2f} s {ratio:6.2f}x {cost.megabytes:7.0f} MB", flush=True)


def compare_calls(title: str, calls: Mapping[str, Callable[[Any], object]], inputs: Sequence[Any]) -> None:
    """The same for functions, which take each input in turn, once they are warm."""

    def timed(call: Callable[[Any], object], given: Any) -> float:
        start = time.perf_counter()
        call(given)
        return time.perf_counter() - start

    _, *rounds = [[timed(call, given) for call in calls.values()] for given in [inputs[0], *inputs]]
    medians = [statistics.median(runs) for runs in zip(*rounds, strict=True)]
    print(title)
    for name, seconds in zip(calls, medians, strict=True):
        print(f"  {name:24}{1000 * seconds:8.1f} ms {seconds / medians[0]:6.2f}x", flush=True)
