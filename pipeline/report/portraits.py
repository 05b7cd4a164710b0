"""What an option does, measured from its runs and put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.transitions import NO_ACTION
from ..rollout.trace import Trace
from .scenes import DIRECTIONS, Scene

MOST = 2 / 3  # of the runs must agree before a thing is said of the option
ALIKE = 0.8  # of the starts from which two options must end in one place
FAR = 0.5  # of the picture's width or height
LEAST_RUNS = 3  # to speak of a usual end
THIRDS = ("left", "", "right"), ("top", "", "bottom")

NEVER_STARTS, STAYS, WANDERS = "never starts", "stays where it is", "moves in no one direction"


@dataclass(frozen=True)
class Journey:
    """One run. Its way stops at a lost life, since being put back is not the option's doing."""

    start: int  # which of the held-out states
    actions: np.ndarray
    dies: bool
    steps: np.ndarray  # after how many steps the player was at each point
    points: np.ndarray  # [n, 2]
    rooms: np.ndarray  # [n]
    strides: np.ndarray  # [n - 1, 2], or 0 for a jump


@dataclass(frozen=True)
class Portrait:
    kind: str  # such as "goes up and left". Options of one kind are shown together
    sentence: str
    journeys: list[Journey]  # of the runs in which it started
    typical: Journey | None


def portrait(
    runs: Trace, row: dict[str, Any], scene: Scene | None, action_names: Sequence[str], whole_episode: bool
) -> Portrait:
    """`row` is the option's row of the metrics. `runs` are from the held-out states, or one `whole_episode`."""
    parts = (runs[runs.steps["game"] == start] for start in np.unique(runs.steps["game"]))
    journeys = [_journey(run, scene, not whole_episode) for run in parts if len(run) > 1]
    if not journeys:
        return Portrait(NEVER_STARTS, "Has already ended in every state that it was tried from.", [], None)

    counts = np.bincount(np.concatenate([journey.actions for journey in journeys]))
    action, share = action_names[int(counts.argmax())], counts.max() / counts.sum()
    habit = [f"takes the action {action} in {share:.0%} of its steps"] * bool(share >= MOST and not whole_episode)
    placed = [journey for journey in journeys if len(journey.points)]
    if scene and placed:
        kind, movement = _movement(placed, scene)
        end = _usual_end(placed, scene) if whole_episode or len(placed) >= LEAST_RUNS else None
        place = f" at {' '.join(end)}" if end else ""
        if end and kind != STAYS:
            kind = f"ends at {end[0]}" if kind == WANDERS else f"{kind}, and ends at {end[0]}"
        clauses, typical = [movement], _typical(placed, scene)
    else:
        kind = f"mostly takes the action {action}" if share >= MOST else "mixes its actions"
        clauses, place = habit or [kind], ""
        habit, typical = [], sorted(journeys, key=lambda journey: len(journey.actions))[len(journeys) // 2]

    if whole_episode:
        clauses += [f"finishes{place}"] * bool(place)
        if (rooms := len(set(typical.rooms))) > 1:
            clauses.append(f"sees {rooms} rooms")
        if lives := int(runs.steps["life_lost"].sum()):
            clauses.append(f"loses {'a life' if lives == 1 else f'{lives} lives'}")
    else:
        clauses.append(_ending(journeys, place, row["terminates"]))
        for text, happened in [
            ("changes room", [len(set(journey.rooms)) > 1 for journey in journeys]),
            ("loses a life", [journey.dies for journey in journeys]),
        ]:
            clauses += [f"{text} in {np.mean(happened):.0%} of runs"] * any(happened)
    sentence = ", ".join([*clauses, *habit])
    return Portrait(kind, f"{sentence[0].upper()}{sentence[1:]}.", journeys, typical)


def ends_alike(first: Portrait, second: Portrait, scene: Scene) -> bool:
    """Whether they go to the same place from nearly every start at which either begins."""
    ours, theirs = ({each.start: each for each in one.journeys if len(each.points)} for one in (first, second))
    alike = sum(_same_end(ours[start], theirs[start], scene) for start in ours.keys() & theirs.keys())
    return alike >= max(ALIKE * len(ours | theirs), LEAST_RUNS)


def _journey(run: Trace, scene: Scene | None, stop_at_death: bool) -> Journey:
    start, actions, lost = int(run.steps["game"][0]), run.steps["action"], run.steps["life_lost"]
    alive = run[: lost.argmax() + 1] if stop_at_death and lost.any() else run
    points = scene.locate(alive) if scene else np.full((len(alive), 2), np.nan)
    steps = np.flatnonzero(np.isfinite(points).all(axis=1))
    strides = np.diff(points[steps], axis=0)
    strides[np.abs(strides).max(axis=1, initial=0) > (scene.jump if scene else 0)] = 0
    # In a whole episode only the last life counts, or repeated falls would add up to a long way down.
    strides[steps[:-1] <= np.flatnonzero(alive.steps["life_lost"][:-2]).max(initial=-1)] = 0
    rooms = scene.rooms(alive)[steps] if scene else steps
    return Journey(start, actions[actions != NO_ACTION], bool(lost.any()), steps, points[steps], rooms, strides)


def _movement(journeys: list[Journey], scene: Scene) -> tuple[str, str]:
    """The kind of movement, and the same with its distances."""
    travel = np.array([journey.strides.sum(axis=0) for journey in journeys])
    median = np.median(travel, axis=0)
    steady = (np.abs(median) >= scene.near) & ((travel * np.sign(median) > 0).mean(axis=0) >= MOST)
    if not steady.any():
        reach = [np.abs(journey.strides.cumsum(axis=0)).max(axis=0, initial=0) for journey in journeys]
        kind = STAYS if (reach < scene.near).all(axis=1).mean() >= MOST else WANDERS
        return kind, kind
    if scene.unit is None:
        ways = {f"{'raises' if median[i] > 0 else 'lowers'} observation {i}": median[i] for i in (0, 1) if steady[i]}
        return " and ".join(ways), " and ".join(f"{way} by {abs(by):.2g}" for way, by in ways.items())
    ways = {DIRECTIONS[axis][int(median[axis] > 0)]: abs(median[axis]) for axis in (1, 0) if steady[axis]}
    distances = " and ".join(f"{distance:.0f}" for distance in ways.values())
    far = (np.abs(median) >= FAR * np.ptp(scene.corners, axis=0))[steady].any()
    kind = f"goes {'far ' * bool(far)}{' and '.join(ways)}"
    return kind, f"{kind} ({distances} {scene.unit.removesuffix('s') if distances == '1' else scene.unit})"


def _usual_end(journeys: list[Journey], scene: Scene) -> tuple[str, str] | None:
    """The name and the coordinates of the place where most runs end, if there is one."""
    company = [sum(_same_end(journey, other, scene) for other in journeys) for journey in journeys]
    if max(company) < MOST * len(journeys):
        return None
    journey = journeys[int(np.argmax(company))]
    end = np.median([other.points[-1] for other in journeys if _same_end(journey, other, scene)], axis=0)
    if scene.unit is None:
        return "one place", f"({end[0]:.2g}, {end[1]:.2g})"
    thirds = (3 * (end - scene.corners[0]) / np.ptp(scene.corners, axis=0)).clip(0, 2).astype(int)
    name = " ".join(THIRDS[axis][thirds[axis]] for axis in (1, 0) if scene.free[axis]).strip() or "middle"
    room = "" if scene.room is None else f" of room {journey.rooms[-1]}"
    coordinates = ", ".join(f"{'xy'[axis]} {end[axis]:.0f}" for axis in (0, 1) if scene.free[axis])
    return f"the {name}{room}", f"({coordinates})"


def _ending(journeys: list[Journey], place: str, terminates: float) -> str:
    steps = round(float(np.median([len(journey.actions) for journey in journeys])))
    when = f"after {steps} step{'s' * (steps != 1)}"
    if terminates >= 0.5:
        return f"ends{place} {when}"
    return f"is stopped{place} {when}" + f" (it ends itself in {terminates:.0%} of runs)" * bool(terminates)


def _same_end(first: Journey, second: Journey, scene: Scene) -> bool:
    close = np.abs(first.points[-1] - second.points[-1]) <= scene.near
    return bool(close.all() and first.rooms[-1] == second.rooms[-1])


def _typical(journeys: list[Journey], scene: Scene) -> Journey:
    """Of the runs that end in the commonest room, one whose travel and length are like the others'."""
    room = np.bincount([journey.rooms[-1] for journey in journeys]).argmax()
    traits = np.array([[*(one.strides.sum(axis=0) / scene.near), 2 * np.log(len(one.actions))] for one in journeys])
    unlike = np.abs(traits - np.median(traits, axis=0)).sum(axis=1)
    there = np.flatnonzero([one.rooms[-1] == room for one in journeys])
    # Of the most typical quarter, the first has the shortest way to its start, which a clip must replay.
    return journeys[there[np.argmax(unlike[there] <= np.quantile(unlike[there], 0.25))]]
