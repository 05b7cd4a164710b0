"""The paper's Atari behaviors: greedy on the next reward, with nothing to learn."""

from ...models.errors import InputError
from ...models.objectives import ScaledPurposes
from ...models.options import LookaheadOptions, signed_purposes
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions
from .base import Behavior


class Lookahead(Behavior):
    NEEDS_VECTORS = "behavior=lookahead needs purposes that are vectors, not functions."

    def __init__(self, both_signs: bool, stale_origin: bool) -> None:
        self._both_signs, self._stale_origin = both_signs, stale_origin

    def set_purposes(self, purposes: Purposes, transitions: Transitions) -> None:
        if purposes.vectors is None:
            raise InputError(self.NEEDS_VECTORS)
        purpose, sign = signed_purposes(purposes.count, self._both_signs)
        self._options = LookaheadOptions(purpose, sign, sign[:, None] * purposes.vectors[purpose], self._stale_origin)
        self.objective = ScaledPurposes(purpose, sign)

    def options(self) -> LookaheadOptions:
        return self._options
