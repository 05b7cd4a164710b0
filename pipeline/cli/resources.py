"""Each job's share of the cores and the GPUs, by the launcher that started it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from loky import cpu_count
from omegaconf import DictConfig

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"


def cores_of_job(launcher: DictConfig) -> int | None:
    """None where jobs run one after another."""
    if "n_jobs" in launcher:
        return max(1, cpu_count() // launcher.n_jobs) if launcher.n_jobs > 0 else 1
    if "cpus_per_task" in launcher:
        return launcher.cpus_per_task or 1
    if "ray" in launcher:
        return max(1, int(launcher.ray.remote.get("num_cpus", 1)))
    return None


@contextmanager
def gpus_of_job(launcher: DictConfig, of_command: str | None, locks: Path) -> Iterator[str | None]:
    """The job's CUDA_VISIBLE_DEVICES, given the command's; None leaves it as the launcher set it."""
    if "ray" in launcher:
        yield None if launcher.ray.remote.get("num_gpus") else ""
    elif "partition" in launcher:
        yield None if _asks_slurm_for_gpus(launcher) else ""
    elif cores_of_job(launcher) and (gpus := _local_gpus(of_command)):
        # Jobs end in any order, so each takes the first free place, and the places go round the GPUs.
        locks.mkdir(parents=True, exist_ok=True)
        for place in count():
            try:
                held = FileLock(locks / f"gpu-{place}.lock", timeout=0).acquire()
            except Timeout:
                continue
            with held:
                yield gpus[place % len(gpus)]
            return
    else:
        yield None


def _asks_slurm_for_gpus(launcher: DictConfig) -> bool:
    requests = {**launcher, **(launcher.get("additional_parameters") or {})}
    # Slurm names the GPUs of a request that was made in another way, such as SBATCH_GPUS.
    return bool(os.environ.get("SLURM_JOB_GPUS") or os.environ.get("SLURM_STEP_GPUS")) or any(
        value and (str(key).startswith("gpus") or (key == "gres" and "gpu" in str(value)))
        for key, value in requests.items()
    )


def _local_gpus(visible: str | None) -> list[str]:
    if visible is not None:
        return [gpu.strip() for gpu in visible.split(",") if gpu.strip()]
    if not shutil.which("nvidia-smi"):
        return []
    # Asking torch would cost every job a second.
    listed = subprocess.run(
        ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"], capture_output=True, text=True
    )
    return listed.stdout.split() if listed.returncode == 0 else []
