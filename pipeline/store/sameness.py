"""Whether a stored run did what a planned one would do, and if not, how they differ."""

from pathlib import Path
from typing import Any

from ...models.errors import require
from ..identity import settings_read, stage_hashes
from ..naming import NOT_IDENTITY
from ..plan import Plan
from .upgrades import CONFIG, config_was_edited, stored_config


def stored_hashes(folder: Path, manifest: dict[str, Any], plan: Plan) -> dict[str, str]:
    """Computed anew from the stored settings, so that they mean the same in every release."""
    require(
        manifest["format"] > 1 or not config_was_edited(folder, manifest),
        f"{folder / CONFIG} was changed after the run was made, so it no longer says what the run did.",
    )
    # Format 1 kept no fingerprint of the user's code.
    code = manifest.get("code", plan.code)
    return stage_hashes(stored_config(folder, manifest), manifest["environment"]["checksum"], code)


def differences(folder: Path, manifest: dict[str, Any], plan: Plan) -> str:
    old, new = settings_read(stored_config(folder, manifest)), settings_read(plan.config)
    found = [f"{key}={old.get(key)}" for key in old if key not in NOT_IDENTITY and old[key] != new.get(key, old[key])]
    code = manifest.get("code", plan.code)
    edited = [f"other code or data in {key}" for key in code | plan.code if code.get(key) != plan.code.get(key)]
    return ", ".join((found or edited)[:4]) or "other arguments, or another ROM or layout"
