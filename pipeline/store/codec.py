"""Artifacts as named arrays and a JSON outline. Reading builds only the classes listed here, and runs no code."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ...models.agent.agent import Strategy
from ...models.agent.plan import Plan
from ...models.agent.prizes import Prizes
from ...models.agent.trials import Candidate
from ...models.dqn.inputs import NetworkInputs
from ...models.errors import InputError
from ...models.features.discrete import Digits, SeenStates
from ...models.features.maps import Observation, OneHot, RamBits, UserFeatures
from ...models.features.nystrom import Neighborhoods, ProtoValueBasis
from ...models.objectives import PlannedPotentials, ScaledPurposes
from ...models.options import LookaheadOptions, NeuralOptions, TabularOptions, TimedOptions, UserOptions
from ...models.purposes.base import Purposes
from ...models.purposes.bit_rows import BitRows
from ...models.purposes.neural import NeuralPotentials
from ...models.purposes.steered import SteeredBytes
from ...models.ram.cells import Cells
from ...models.tabular.places import LayeredPlaces
from ...models.tabular.routes import Routes
from ...models.user_function import NOT_STORED, UserFunction
from ..artifacts import Footage, Training, TrainingState
from ..rollout.loop import Seat
from ..rollout.option_run import OptionRun
from ..rollout.policies import Excursion, HeldAction
from ..rollout.stalls import Trail
from ..rollout.trace import VISIT, Trace

OUTLINE = "outline.json"

# These names and the classes' fields are the stored format.
KINDS: dict[str, type] = {
    "trace": Trace,
    "seat": Seat,
    "held_action": HeldAction,
    "excursion": Excursion,
    "trail": Trail,
    "steered_bytes": SteeredBytes,
    "option_run": OptionRun,
    "training_2": Training,
    "training_state": TrainingState,
    "footage": Footage,
    "purposes_2": Purposes,
    "bit_rows": BitRows,
    "neural_potentials": NeuralPotentials,
    "scaled_purposes": ScaledPurposes,
    "planned_potentials": PlannedPotentials,
    "ram_bits": RamBits,
    "one_hot": OneHot,
    "seen_states": SeenStates,
    "digits": Digits,
    "observation": Observation,
    "user_features": UserFeatures,
    "user_function": UserFunction,
    "cells": Cells,
    "proto_value_basis": ProtoValueBasis,
    "neighborhoods": Neighborhoods,
    "network_inputs": NetworkInputs,
    "neural_options": NeuralOptions,
    "routes": Routes,
    "tabular_options": TabularOptions,
    "timed_options": TimedOptions,
    "layered_places": LayeredPlaces,
    "lookahead_options": LookaheadOptions,
    "user_options": UserOptions,
    "strategy": Strategy,
    "plan": Plan,
    "prizes": Prizes,
    "candidate": Candidate,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


def _format_1_discovery(features: Any, rows: sparse.csr_array, purposes: dict[str, Any]) -> Purposes:
    return Purposes(features, len(purposes["vectors"]), rows=rows, **purposes)


def _format_1_training(experience: Trace, forgotten: np.ndarray, discovery: Purposes, history: dict) -> Training:
    visits = np.zeros(len(forgotten), VISIT)
    for name in forgotten.dtype.names or ():
        visits[name] = forgotten[name]
    return Training(experience, visits, None, discovery, None, history, None)


_BUILDERS: dict[str, Callable[..., Any]] = {
    **KINDS,
    "purposes": dict,
    "discovery": _format_1_discovery,
    "training": _format_1_training,
}


def to_arrays(artifact: Any) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}

    def describe(value: Any, path: str) -> Any:
        def each(items: Mapping[str, Any]) -> dict[str, Any]:
            return {key: describe(item, f"{path}.{key}".lstrip(".")) for key, item in items.items()}

        if isinstance(value, np.ndarray):
            arrays[path] = np.asarray(value, order="C")
            return {"array": path}
        if isinstance(value, sparse.csr_array):
            parts = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
            return {"sparse": each(parts), "shape": [int(size) for size in value.shape]}
        if dataclasses.is_dataclass(value):
            stored = [field for field in dataclasses.fields(value) if field.metadata != NOT_STORED]
            fields = {field.name: getattr(value, field.name) for field in stored}
            return {"kind": _NAMES[type(value)], "fields": each(fields)}
        if isinstance(value, dict):
            return {"dict": each(value)}
        if isinstance(value, list | tuple):
            return [describe(item, f"{path}.{index}") for index, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    arrays[OUTLINE] = np.frombuffer(json.dumps(describe(artifact, "")).encode(), np.uint8)
    return arrays


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Any:
    def each(outlines: dict[str, Any]) -> dict[str, Any]:
        return {key: build(outline) for key, outline in outlines.items()}

    def build(outline: Any) -> Any:
        match outline:
            case {"array": path}:
                return arrays[path]
            case {"sparse": parts, "shape": shape}:
                matrix = sparse.csr_array(tuple(each(parts).values()), shape=tuple(shape))
                matrix.check_format()
                return matrix
            case {"kind": kind, "fields": fields}:
                if kind not in _BUILDERS:
                    raise InputError(f"The run holds a {kind!r}, which this version of eigenoptions does not know.")
                return _BUILDERS[kind](**each(fields))
            case {"dict": items}:
                return each(items)
            case list():
                return [build(item) for item in outline]
        return outline

    return build(json.loads(arrays[OUTLINE].tobytes()))
