"""A trained policy as one ONNX file. It is traced from the network that trained, so no layer is written twice."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from dqn_lab.config.identity import variant_label
from dqn_lab.policies.encoding import Input
from dqn_lab.policies.output import drafted
from dqn_lab.policies.trained import TrainedPolicy

_OPSET = 18


class _Graph(torch.nn.Module):
    def __init__(self, trained: TrainedPolicy) -> None:
        super().__init__()
        self._trained, self._actions = trained, torch.tensor(trained.actions, dtype=torch.int64)
        self._weights = {name: torch.tensor(array) for name, array in trained.policy.weights.items()}

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        policy, rows = self._trained.policy, self._trained.encoding.rows(inputs)
        values = policy.network.inputs.masked(policy.head.values(policy.network(self._weights, rows[None]))[0], rows)
        return self._actions[values.argmax(-1)], values


def export_onnx(trained: TrainedPolicy, path: Path) -> str:
    """Write the file, and return its signature."""
    inputs = trained.encoding.inputs
    # A batch of one would be taken for a fixed size.
    example = [torch.from_numpy(np.zeros((2, *each.shape), each.dtype)) for each in inputs]
    with drafted(path) as draft:
        with _quiet():
            program = torch.onnx.export(
                _Graph(trained).eval(),
                (example,),
                input_names=[each.name for each in inputs],
                output_names=["action", "values"],
                dynamic_shapes=([{0: "batch"}] * len(inputs),),
                opset_version=_OPSET,
                verbose=False,
            )
        assert program
        model = program.model_proto
        graph = model.graph
        for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
            part.ClearField("metadata_props")  # tracebacks, with this machine's paths
        about = {"env": trained.config.env.id, "variant": variant_label(trained.config)}
        onnx.helper.set_model_props(model, about | {"weights_sha256": str(trained.run.record().weights_sha256)})
        draft.write_bytes(model.SerializeToString())
    outputs = [
        Input("action", trained.actions.shape[1:], np.dtype(np.int64)),
        Input("values", trained.actions.shape[:1], np.dtype(np.float32)),
    ]
    return " -> ".join(
        ", ".join(f"{name} {dtype}[{', '.join(['batch', *map(str, shape)])}]" for name, shape, dtype in side)
        for side in (inputs, outputs)
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns of its own affairs, such as a missing torchvision."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
