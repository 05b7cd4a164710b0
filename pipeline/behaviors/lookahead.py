"""The paper's Atari behaviors: greedy on the next reward, with nothing to learn."""

from ...conf.schema import PurposesConfig
from ...models.options import LookaheadOptions
from ...models.transitions import Transitions
from ..artifacts import Discovery
from .base import Behavior, signed_purposes


class Lookahead(Behavior):
    def __init__(self, purposes: PurposesConfig) -> None:
        self._purposes = purposes

    def aim(self, discovery: Discovery, transitions: Transitions) -> None:
        vectors = discovery.purposes.vectors
        purpose, sign = signed_purposes(len(vectors), self._purposes.signs == "both")
        stale_origin = self._purposes.select == "as_published"
        self._options = LookaheadOptions(purpose, sign, sign[:, None] * vectors[purpose], stale_origin)

    def options(self) -> LookaheadOptions:
        return self._options
