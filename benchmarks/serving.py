"""A warm server against the Python API, and then under eight clients that send good and bad files."""

import argparse
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from pgp import Detector, Gallery
from pgp.inference.results import Result
from pgp.web.guard import MOST_BYTES

from .side_by_side import compare_calls, pgpnet

_CLIENTS, _REQUESTS, _ROUNDS = 8, 500, 5


@contextmanager
def served(*flags: object) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = list(map(str, pgpnet("serve", "--port", 0, *flags)))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for line in server.stdout or () for word in line.split() if word.startswith("http"))
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="a folder of a few 12 MP photos")
    photos = sorted(parser.parse_args().photos.iterdir())
    with tempfile.TemporaryDirectory() as folder, served("--gallery", folder) as (client, server):
        gallery = Gallery(folder)
        for number, photo in enumerate(photos):
            gallery.enrol(f"drug {number}", photo, force=True)
        dose, finder, namer = dict.fromkeys(gallery.names[:2], 1), Detector(), Detector(gallery=gallery)
        client.put("/api/doses", json={"name": "dose", "counts": dose}).raise_for_status()
        tasks: dict[str, Callable[[Path], Result]] = {"count": finder, "check": lambda photo: namer.check(photo, dose)}
        files = {photo: photo.read_bytes() for photo in photos}

        def post(task: str, name: object, contents: bytes) -> httpx.Response:
            return client.post(f"/api/{task}", files={"photo": (str(name), contents)}, data={"dose": "dose"})

        for task, call in tasks.items():
            over_http = lambda photo, task=task: post(task, photo, files[photo]).raise_for_status()  # noqa: E731
            compare_calls(f"To {task} a 12 MP photo", {"Python": call, "HTTP": over_http}, photos * 5)

        good = [(task, p, files[p], call(p).to_dict()) for task, call in tasks.items() for p in photos]
        broken = [b"", b"no photo", files[photos[0]][:100_000], bytes(MOST_BYTES + 1)]
        jobs = [*good, *(("count", "bad.jpg", contents, None) for contents in broken)]

        def outcome(number: int) -> str:
            *request, expected = jobs[number % len(jobs)]
            answer = post(*request)  # type: ignore[arg-type]
            is_right = answer.json() == expected if expected else answer.is_client_error and answer.json()["error"]
            return f"{answer.status_code} {'right' if is_right else 'WRONG'}"

        outcomes, start = Counter[str](), time.perf_counter()
        with ThreadPoolExecutor(_CLIENTS) as pool:
            for first in range(0, _REQUESTS, _REQUESTS // _ROUNDS):
                outcomes.update(pool.map(outcome, range(first, first + _REQUESTS // _ROUNDS)))
                print(f"After {outcomes.total()} requests the server holds {server.memory_info().rss / 1e6:.0f} MB")
        print(f"{dict(outcomes)} in {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
