"""One step of a running option: the same rule for collection, evaluation, playback and the wrapper."""

from typing import Any, NamedTuple

from ...models.options import Eigenoptions, LookaheadOptions
from .loop import Seat


class OptionStep(NamedTuple):
    action: int
    goes_on: bool
    on_route: bool


def option_step(options: Eigenoptions, option: int, game: Any, seat: Seat, patience: int | None) -> OptionStep:
    """`game` has `obs`, `life_lost` and, for look-ahead, `successors()`.

    Besides where its value is 0, the option ends after `patience` steps without a new highest value: a plan
    on aliased states can loop.
    """
    if isinstance(options, LookaheadOptions):
        successors, last_tried = game.successors(), seat.last_tried
        seat.last_tried = successors[-1]
        action, value, on_route = options.choose_among(successors, game.obs, option, last_tried)
    else:
        action, value, on_route = options.choose(game.obs, option)
    if on_route:
        seat.best_value = 0.0
        return OptionStep(action, True, True)
    if value > seat.best_value or game.life_lost:
        seat.best_value, seat.countdown = value, patience or -1
    seat.countdown -= 1
    return OptionStep(action, value > 0 and seat.countdown != 0, False)
