"""The cores and memory that this process may really use, container limits included."""

import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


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


def _processes() -> int:
    """How many torchrun started on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def _numbers(name: str) -> list[int]:
    """The numbers in a cgroup file (version 2 or 1), or none where no limit is set."""
    path = _CGROUP / name
    words = path.read_text().split() if path.is_file() else []
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []
