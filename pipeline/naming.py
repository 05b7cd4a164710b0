"""Short, safe and distinct names for runs."""

import hashlib
import json
import re
from typing import Any

# Settings that say where and how far a run goes, but not what it computes.
NOT_IDENTITY = ("run_dir", "until", "workers", "device", "checkpoint_seconds", "objective")


def digest(*content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def run_name(environment: str, seed: int, settings_hash: str) -> str:
    stem = re.sub(r"\W+", "_", re.split(r"[/\\:]", environment)[-1], flags=re.ASCII)
    return f"{stem[:40]}-seed{str(seed)[:20]}-{settings_hash[:8]}"
