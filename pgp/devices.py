"""Where torch runs, and at what precision."""

import os

import torch

from . import machine
from .errors import UserError


def choose_device(name: str) -> torch.device:
    """From --device: '' (the best there is), cpu, mps, or CUDA numbers, of which each torchrun process takes one."""
    name = name.lower().replace("cuda:", "").replace(" ", "")
    if "OMP_NUM_THREADS" not in os.environ:  # torch does not see a container's quota
        torch.set_num_threads(min(torch.get_num_threads(), machine.cores()))
    if name == "cpu" or (name in ("", "mps") and not torch.cuda.is_available()):
        if name != "cpu" and torch.backends.mps.is_available():
            return torch.device("mps")
        if name != "mps":
            return torch.device("cpu")
    present = [str(number) for number in range(torch.cuda.device_count())]
    chosen = present if name in ("", "cuda") else name.split(",")
    if not chosen or not set(chosen) <= set(present):
        raise UserError(f"--device {name} is not available here. Use {' or '.join(['cpu', *present])}.")
    if "LOCAL_RANK" not in os.environ and "," in name:
        raise UserError(
            f"One process uses one GPU. To train on several: torchrun --nproc_per_node {len(chosen)} train.py "
            f"--device {name} ..."
        )
    if (local_rank := int(os.environ.get("LOCAL_RANK", 0))) >= len(chosen):
        raise UserError(f"torchrun started more processes than there are GPUs ({len(chosen)}). Lower --nproc_per_node.")
    device = torch.device("cuda", int(chosen[local_rank]))
    torch.cuda.set_device(device)
    return device


def half_precision(device: torch.device, training: bool) -> torch.dtype | None:
    """The 16-bit type that is fast on this device, if one is."""
    if device.type == "cuda":
        # bf16 cannot overflow, which matters to gradients; fp16 is finer, which matters to boxes.
        return torch.bfloat16 if training and torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() and torch.backends.mkldnn.is_available():
        return torch.bfloat16
    return None


def autocast(device: torch.device, dtype: torch.dtype | None) -> torch.autocast:
    return torch.autocast(device.type if dtype else "cpu", dtype, enabled=dtype is not None)
