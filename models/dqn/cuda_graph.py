"""Records a function's GPU kernels once, so that each later call launches them all in one go."""

from collections.abc import Callable

import torch
from torch import Tensor

# Libraries set themselves up in their first calls, which a recording may not contain.
EAGER_CALLS = 3


class CudaGraphed:
    """Stands in for `function`, whose tensors must keep their shapes, and whose state may change only in place."""

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function, self._calls = function, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self, *arguments: Tensor) -> Tensor:
        self._calls += 1
        if self._calls <= EAGER_CALLS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                result = self._function(*arguments)
            torch.cuda.synchronize()
            return result
        if self._calls == EAGER_CALLS + 1:
            self._arguments = [argument.clone() for argument in arguments]
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._result = self._function(*self._arguments)
        for recorded, argument in zip(self._arguments, arguments, strict=True):
            recorded.copy_(argument)
        self._graph.replay()
        return self._result.clone()
