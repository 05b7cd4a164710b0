"""Which runs are alike, and a distinct label for each setting and each task."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from ..store.search import RunSummary, identity

# Collection stops on rows, so the seeds of one setting play somewhat different numbers of frames.
FRAMES_TOLERANCE = 1.25
ALL_RUNS = "all runs"

Groups = dict[str, dict[str, list[RunSummary]]]  # by the labels of the setting and of the task


def group_runs(runs: Sequence[RunSummary]) -> Groups:
    tasks = _split(runs, lambda run: identity(run.task))
    task_labels = _labels([(first.environment, first.task) for first, *_ in tasks])
    # An environment's own keys also make a setting where one environment was run in several ways.
    swept = {
        key
        for variants in _split((first.task for first, *_ in tasks), lambda task: task["name"] or task["checksum"])
        for key in _varying(variants)
    }

    members = []
    for task, of_task in zip(task_labels, tasks, strict=True):
        for repeats in _split(of_task, lambda run: (run.name, identity(run.settings))):
            name, settings = repeats[0].name, repeats[0].settings
            settings = {key: value for key, value in settings.items() if key in swept or not key.startswith("env.")}
            usual, *others = sorted(_by_frames(repeats), key=len, reverse=True)
            members.append((name, settings, task, usual))
            members += [(name, settings | {"frames": other[0].frames}, task, other) for other in others]

    alike = _split(members, lambda member: (member[0], identity(member[1])))
    labels = _labels([(name, settings) for (name, settings, _, _), *_ in alike])
    groups = {label: {task: of_task for *_, task, of_task in group} for label, group in zip(labels, alike, strict=True)}
    return {label: dict(sorted(groups[label].items())) for label in sorted(groups)}


def like_frames(first: float, second: float) -> bool:
    return max(first, second) <= FRAMES_TOLERANCE * min(first, second)


def _by_frames(runs: list[RunSummary]) -> list[list[RunSummary]]:
    clusters: list[list[RunSummary]] = []
    for run in sorted(runs, key=lambda run: (run.frames, run.seed)):
        if not clusters or not like_frames(clusters[-1][0].frames, run.frames):
            clusters.append([])
        clusters[-1].append(run)
    return clusters


def _labels(items: Sequence[tuple[str | None, dict[str, Any]]]) -> list[str]:
    """Each item's name, with the values that tell it from others of that name; without a name, just those values."""
    labels = [""] * len(items)
    everything = [values for _, values in items]
    for numbers in _split(range(len(items)), lambda number: items[number][0]):
        name, namesakes = items[numbers[0]][0], [everything[number] for number in numbers]
        rivals = namesakes if name or len(numbers) > 1 else everything
        # A key that only some have, such as one learner's, is usually implied by a key that all have.
        texts = _describe(namesakes, _varying(rivals, count_absent=False))
        if len(set(texts)) < len(texts):
            texts = _describe(namesakes, _varying(rivals))
        for number, text in zip(numbers, texts, strict=True):
            labels[number] = f"{name} ({text})" if name and text else name or text
    seen: Counter[str] = Counter()
    for number, label in enumerate(labels):
        seen[label := label or (ALL_RUNS if len(items) == 1 else "other runs")] += 1
        labels[number] = label if seen[label] == 1 else f"{label} #{seen[label]}"
    return labels


def _describe(items: Sequence[dict[str, Any]], keys: list[str]) -> list[str]:
    def shown(key: str, value: Any) -> Any:
        return str(value)[:8] if key == "checksum" or key.endswith(":code") else value

    return [" ".join(f"{key}={shown(key, values[key])}" for key in keys if key in values) for values in items]


def _varying(items: Sequence[dict[str, Any]], count_absent: bool = True) -> list[str]:
    keys = dict.fromkeys(key for values in items for key in values)
    return [key for key in keys if len({repr(item.get(key)) for item in items if count_absent or key in item}) > 1]


def _split[Item](items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
