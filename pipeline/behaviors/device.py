"""Where torch learns."""

import logging
from functools import cache

import torch

from ...models.errors import InputError

log = logging.getLogger(__name__)


@cache
def choose_device(name: str) -> torch.device:
    """`auto` takes a CUDA device if torch can run on it."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("device=cuda, but torch finds no CUDA device. Use device=cpu or auto.")
    try:
        # A device can be listed although this build of torch has no kernels for it.
        (torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")).sum().item()
    except (RuntimeError, AssertionError) as error:
        reason = f"torch cannot run on this CUDA device ({str(error).splitlines()[0]})"
        if name == "cuda":
            raise InputError(f"device=cuda, but {reason}. Use device=cpu.") from error
        log.warning(f"Learning on the CPU, since {reason}.")
        return torch.device("cpu")
    return torch.device("cuda")
