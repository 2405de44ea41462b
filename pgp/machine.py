"""The cores and memory that this process may really use, container limits included."""

import ctypes
import math
import os
import sys
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def cores() -> int:
    """OMP_NUM_THREADS if the user set it, and otherwise this process's share of what is available."""
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    if chosen.isdigit() and int(chosen) > (_processes() > 1):  # torchrun sets it to 1 unasked
        return int(chosen)
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _numbers("cpu.max") or _numbers("cpu/cpu.cfs_quota_us") + _numbers("cpu/cpu.cfs_period_us")
    if len(quota) == 2:
        available = min(available, math.ceil(quota[0] / quota[1]))
    return max(available // _processes(), 1)


def free_memory() -> int:
    """This process's share, in bytes."""
    import psutil  # only training needs it

    limits = _numbers("memory.max") + _numbers("memory/memory.limit_in_bytes")
    used = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(limit - used for limit in limits)]) // _processes()


def keep_freed_memory() -> None:
    """Stop glibc from handing large buffers back to the kernel, only to fault them in again a moment later.

    It holds for the whole process, so commands call it and the Python API does not.
    """
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_ARENA_MAX, 1)  # threads' own arenas would still be unmapped


def yield_idle_threads() -> None:
    """torch's threads spin while they wait. Beside one other busy program, that makes a photo sixty times slower.

    It must be called before torch is imported.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def _processes() -> int:
    """How many torchrun started on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def _numbers(name: str) -> list[int]:
    """The numbers in a cgroup file (version 2 or 1), or none where no limit is set."""
    path = _CGROUP / name
    words = path.read_text().split() if path.is_file() else []
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []
