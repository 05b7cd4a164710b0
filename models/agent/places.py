"""What a plan takes for a place: the exact position, the room, and the bytes that predict motion."""

from collections.abc import Sequence
from dataclasses import replace

from ..ram.cells import Cells
from ..ram.roles import coordinate_bytes, motion_bytes
from ..transitions import Transitions


def first_places(random_play: Transitions, action_names: Sequence[str]) -> Cells:
    coordinates = coordinate_bytes(random_play, action_names)
    return replace(Cells.unseen(coordinates, 1), context=motion_bytes(random_play, coordinates))
