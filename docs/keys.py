"""Writes docs/keys.md: types and limits from the schema, defaults and meanings from the YAML files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from eigenoptions.conf.schema import Config
from eigenoptions.pipeline.config import flatten

PAGE = Path(__file__).with_suffix(".md")
CONF = PAGE.parents[1] / "conf"
GROUPS = "env", "features", "behavior"
SCHEMA = Config.model_json_schema()
INTRODUCTION = """\
# Every key

`python docs/keys.py` writes this page from the schema and the YAML files. A choice of `env`, `features` or `behavior`
adds keys of its own, and may set others; so may an [experiment](../conf/experiment). The default,
[`env=atari`](#envatari), changes several, and with `behavior=dqn` it takes
[smaller sizes](../conf/tuned/atari_dqn.yaml). `eigenoptions --help` with your arguments prints the values that would be
used."""
WORDS = {"integer": "whole number", "string": "text", "boolean": "true or false", "object": "arguments"}
LIMITS = {"ge": "≥", "minimum": "≥", "exclusiveMinimum": ">", "le": "≤", "maximum": "≤", "exclusiveMaximum": "<"}


def allowed(node: dict[str, Any]) -> str:
    if "anyOf" in node:
        return " or ".join(map(allowed, node["anyOf"]))
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"])
    if node.get("type") == "array":
        return f"list of: {allowed(node['items'])}" if "items" in node else "pair"
    limits = ", ".join(f"{sign} {node[name]:g}" for name, sign in LIMITS.items() if name in node)
    return f"{WORDS.get(node['type'], node['type'])} {limits}".strip()


def schema_of(key: str, kind: str) -> dict[str, Any]:
    node = SCHEMA
    for name in key.split("."):
        node = node["properties"].get(name, {"type": "string"})
        reference = node["discriminator"]["mapping"][kind] if "discriminator" in node else node.get("$ref")
        node = SCHEMA["$defs"][reference.rpartition("/")[2]] if reference else node
    return node


def entries(path: Path, prefix: str) -> Iterator[tuple[str, str, str]]:
    """Each key of a file, with its value as written and its comment."""
    names: list[str] = []
    for indent, name, value, comment in re.findall(
        r"^( *)(\w+): *([^#\n]*?) *(?:# (.*))?$", path.read_text("utf-8"), re.M
    ):
        names[len(indent) // 2 :] = [name]
        if value and name != "kind" and names[0] != "hydra":
            yield prefix + ".".join(names), value, comment


def table(rows: list[tuple[str, str, str]], kind: str = "") -> str:
    lines = [f"| `{key}` | `{value}` | {allowed(schema_of(key, kind))} | {meaning} |" for key, value, meaning in rows]
    return (
        "\n".join(["| key | default | allowed | meaning |", "|---|---|---|---|", *lines]) if rows else "It has no keys."
    )


def page() -> str:
    parts = [INTRODUCTION, "## Every run", table(list(entries(CONF / "config.yaml", "")))]
    for group in GROUPS:
        for path in sorted((CONF / group).glob("*.yaml")):
            text = path.read_text("utf-8")
            prefix = "" if "@package _global_" in text else f"{group}."
            own = [row for row in entries(path, prefix) if row[0].startswith(f"{group}.")]
            parts += [f"## `{group}={path.stem}`", table(own, path.stem)]
            others = {
                k: v for k, v in flatten(yaml.safe_load(text), prefix).items() if not k.startswith((group, "defaults"))
            }
            if others:
                settings = (
                    f"`{key}={yaml.safe_dump([value], default_flow_style=True)[1:-2]}`" for key, value in others.items()
                )
                parts.append(f"It also sets {', '.join(settings)}.")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
