"""Short, safe and distinct names for runs."""

import hashlib
import json
import re
from typing import Any

# Settings that say where and how far a run goes, but not what it computes.
NOT_IDENTITY = (
    "run_dir",
    "until",
    "workers",
    "device",
    "checkpoint_seconds",
    "objective",
    "name",
    "start_from",
    "report.format",
)


def digest(*content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def run_name(label: str | None, environment: str, seed: int, settings_hash: str) -> str:
    words = filter(None, [label, re.split(r"[/\\:]", environment)[-1]])
    stem = "-".join(re.sub(r"\W+", "_", word, flags=re.ASCII)[:40] for word in words)
    return f"{stem}-seed{str(seed)[:20]}-{digest(settings_hash, label)[:8]}"
