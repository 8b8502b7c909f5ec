"""A trained policy as one ONNX file. It is traced from the network that trained, so no layer is written twice."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from dqn_lab.agent.policy import Policy
from dqn_lab.config.identity import variant_label
from dqn_lab.envs.making import make_env
from dqn_lab.policies.output import drafted
from dqn_lab.policies.trained import TrainedPolicy

_OPSET = 18


class _Graph(torch.nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self._policy = policy
        self._weights = {name: torch.tensor(array) for name, array in policy.weights.items()}

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        policy = self._policy
        values = policy.head.values(policy.network(self._weights, observation.float()[None]))[0]
        return values.argmax(-1) + policy.task.first_action, values


def export_onnx(trained: TrainedPolicy, path: Path) -> str:
    """Write the file, and return its signature."""
    with closing(make_env(trained.config.env)) as env:
        shape, dtype = env.observation_space.shape or (), env.observation_space.dtype
    example = torch.from_numpy(np.zeros((2, *shape), dtype))  # a batch of one would be taken for a fixed size
    with drafted(path) as draft:
        with _quiet():
            program = torch.onnx.export(
                _Graph(trained.policy).eval(),
                (example,),
                input_names=["observation"],
                output_names=["action", "values"],
                dynamic_shapes=({0: "batch"},),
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
    sizes, actions = ", ".join(map(str, shape)), trained.policy.task.actions
    return f"observation {dtype}[batch, {sizes}] -> action int64[batch], values float32[batch, {actions}]"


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
