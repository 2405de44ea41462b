import re

import pytest


@pytest.fixture
def serve(script):
    """Start `pgpnet serve` on a free port of loopback, and return its address."""
    processes = []

    def start(*flags):
        processes.append(process := script("-m", "pgp", "serve", "--port", 0, *flags, wait=False))
        line = process.stdout.readline()
        address = re.search(r"http://127\.0\.0\.1:\d+", line)
        assert address, line
        return address[0]

    yield start
    for process in processes:
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=20)[0]
