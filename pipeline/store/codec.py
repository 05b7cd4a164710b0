"""Artifacts as named arrays and a JSON outline. Reading builds only the classes listed here, and runs no code."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ...models.dqn.inputs import NetworkInputs
from ...models.errors import InputError
from ...models.features.maps import Observation, OneHot, RamBits, UserFeatures
from ...models.features.nystrom import Neighborhoods, ProtoValueBasis
from ...models.options import LookaheadOptions, NeuralOptions, TabularOptions
from ...models.purposes.spectrum import Eigenpurposes
from ...models.ram.cells import Cells
from ...models.tabular.routes import Routes
from ..artifacts import Discovery, Footage, Training, TrainingState
from ..rollout.loop import Seat
from ..rollout.trace import Trace

OUTLINE = "outline.json"

# These names and the classes' fields are the stored format.
KINDS: dict[str, type] = {
    "trace": Trace,
    "seat": Seat,
    "discovery": Discovery,
    "training": Training,
    "training_state": TrainingState,
    "footage": Footage,
    "purposes": Eigenpurposes,
    "ram_bits": RamBits,
    "one_hot": OneHot,
    "observation": Observation,
    "user_features": UserFeatures,
    "cells": Cells,
    "proto_value_basis": ProtoValueBasis,
    "neighborhoods": Neighborhoods,
    "network_inputs": NetworkInputs,
    "neural_options": NeuralOptions,
    "routes": Routes,
    "tabular_options": TabularOptions,
    "lookahead_options": LookaheadOptions,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


def to_arrays(artifact: Any) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}

    def describe(value: Any, path: str) -> Any:
        def each(items: Mapping[str, Any]) -> dict[str, Any]:
            return {key: describe(item, f"{path}.{key}".lstrip(".")) for key, item in items.items()}

        if isinstance(value, np.ndarray):
            arrays[path] = np.ascontiguousarray(value)
            return {"array": path}
        if isinstance(value, sparse.csr_array):
            parts = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
            return {"sparse": each(parts), "shape": [int(size) for size in value.shape]}
        if isinstance(value, UserFeatures):
            return {"kind": "user_features", "fields": {}}
        if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {"kind": _NAMES[type(value)], "fields": each(fields)}
        if isinstance(value, dict):
            return {"dict": each(value)}
        if isinstance(value, list):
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
                if kind not in KINDS:
                    raise InputError(f"The run holds a {kind!r}, which this version of eigenoptions does not know.")
                return KINDS[kind](**each(fields))
            case {"dict": items}:
                return each(items)
            case list():
                return [build(item) for item in outline]
        return outline

    return build(json.loads(arrays[OUTLINE].tobytes()))
