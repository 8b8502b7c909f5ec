"""What comes before the dense layers: nothing, or an ordinary `nn.Module` that runs once for each seed."""

from collections.abc import Callable, Collection
from contextlib import ExitStack, nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from dqn_lab.agent.convolutions import TORSOS
from dqn_lab.agent.inputs import Inputs
from dqn_lab.agent.layout import Array, NamedWeights
from dqn_lab.agent.patches import PatchConvolution
from dqn_lab.config.schema import NetworkConfig
from dqn_lab.errors import UserError, describe
from dqn_lab.importing import build

Maker = Callable[[tuple[int, ...]], nn.Module]  # from the shape of an input

# They would carry state outside the weights, or draw from torch's global generator.
_UNREPEATABLE = (nn.modules.batchnorm._BatchNorm, nn.modules.dropout._DropoutNd)


class Encoder:
    """The features as they are."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self.outputs = inputs.task.stack * inputs.task.features
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.for_autograd: Collection[str] = ()  # the weights that must be tensors
        self.multiplications = 0  # in its convolutions, for one item

    def initial_weights(self, source: np.random.Generator) -> dict[str, np.ndarray]:
        return {}

    def __call__(self, weights: NamedWeights, rows: Array) -> Array:
        return self._inputs.vector(rows)


class ModuleEncoder(Encoder):
    """The module reads the image if there is one, and other features join its outputs; or else it reads them all.

    Its parameters live among the pack's weights, and each seed's are put in place before it runs.
    """

    def __init__(
        self,
        name: str,
        make: Maker,
        inputs: Inputs,
        device: torch.device,
        *,
        bf16: bool,
    ) -> None:
        super().__init__(inputs)
        task, image = inputs.task, inputs.task.image
        self._name, self._make = name, make
        self._precision = (
            partial(torch.autocast, device.type, torch.bfloat16, cache_enabled=False) if bf16 else nullcontext
        )
        self._shape = (task.stack * image.channels, image.height, image.width) if image else (self.outputs,)
        self._others = self.outputs - task.stack * (image.stop - image.start) if image else 0
        self._module = self._made_with(0)
        self.outputs = self._measure() + self._others

        trained = self._trained(self._module.to(device))
        self.shapes = {name: tuple(parameter.shape) for name, parameter in trained.items()}
        self.for_autograd = self.shapes
        names = {parameter: name for name, parameter in trained.items()}  # a tied parameter has several places
        self._places = [
            (part._parameters, key, names[parameter])
            for part in self._module.modules()
            for key, parameter in part._parameters.items()
            if parameter is not None and parameter.requires_grad
        ]

    def initial_weights(self, source: np.random.Generator) -> dict[str, np.ndarray]:
        module = self._made_with(int(source.integers(2**63)))
        return {name: parameter.detach().numpy() for name, parameter in self._trained(module).items()}

    def __call__(self, weights: NamedWeights, rows: Array) -> Array:
        inputs, outputs = self._inputs, []
        by_seed = {name: torch.as_tensor(weights[name]).unbind() for name in self.shapes}
        for row, own in enumerate(rows if inputs.task.image else torch.as_tensor(inputs.vector(rows))):
            for parameters, key, name in self._places:  # what `torch.func.functional_call` does, at a tenth of the cost
                parameters[key] = by_seed[name][row]  # type: ignore[assignment]
            with self._precision():
                outputs.append(_flat(self._module(inputs.image(own) if inputs.task.image else own.clone())))
        return self._with_others(torch.stack(outputs).float(), rows)

    def _with_others(self, features: Array, rows: Array) -> Array:
        if not self._others:
            return features
        return torch.cat(
            [torch.as_tensor(each) for each in (features, self._inputs.vector(rows, without_image=True))], -1
        )

    def _made_with(self, seed: int) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            module = self._make(self._shape).eval()
            if odd := next((part for part in module.modules() if isinstance(part, _UNREPEATABLE)), None):
                raise UserError(
                    f"network.torso={self._name} has a {type(odd).__name__}. Use LayerNorm, and no dropout."
                )
            try:
                module(torch.zeros(1, *self._shape))  # which also gives a lazy module its parameters
            except Exception as error:
                raise UserError(
                    f"network.torso={self._name} cannot read inputs of shape {self._shape}. {describe(error)}"
                ) from None
        return module

    def _measure(self) -> int:
        """Count the multiplications, and return the number of outputs."""

        def count(layer: nn.Conv2d, _: object, outputs: Tensor) -> None:
            self.multiplications += outputs.numel() * layer.weight[0].numel()

        with ExitStack() as hooks:
            for part in self._module.modules():
                if isinstance(part, nn.Conv2d):
                    hooks.enter_context(part.register_forward_hook(count))
            return _flat(self._module(torch.zeros(1, *self._shape))).shape[1]

    @staticmethod
    def _trained(module: nn.Module) -> dict[str, nn.Parameter]:
        return {f"encoder.{name}": each for name, each in module.named_parameters() if each.requires_grad}


class OneConvolutionEncoder(ModuleEncoder):
    """MinAtar's torso, which on the CPU goes through the dense layers' code."""

    def __init__(self, name: str, make: Maker, inputs: Inputs, device: torch.device, *, bf16: bool) -> None:
        super().__init__(name, make, inputs, device, bf16=bf16)
        convolution, _ = self._module.children()
        assert isinstance(convolution, nn.Conv2d)
        self._on_patches, self.for_autograd = PatchConvolution("encoder.0", convolution, inputs), ()

    def __call__(self, weights: NamedWeights, rows: Array) -> Array:
        if isinstance(weights[self._on_patches.weight], Tensor):
            return super().__call__(weights, rows)
        return self._with_others(self._on_patches(weights, np.asarray(rows)), rows)


def _flat(outputs: Tensor) -> Tensor:
    """[batch, feature]. Feature maps are read channels last, as they lie in memory."""
    return (outputs.permute(0, 2, 3, 1) if outputs.ndim == 4 else outputs).reshape(outputs.shape[0], -1)


def make_encoder(config: NetworkConfig, inputs: Inputs, device: torch.device, *, bf16: bool) -> Encoder:
    task = inputs.task
    name = task.default_torso if config.torso == "auto" else config.torso
    if name == "mlp":
        return Encoder(inputs)

    def make(shape: tuple[int, ...]) -> nn.Module:
        return (
            TORSOS[name](shape) if name in TORSOS else build("network.torso", name, nn.Module, shape, **config.kwargs)
        )

    return (OneConvolutionEncoder if name == "minatar" else ModuleEncoder)(name, make, inputs, device, bf16=bf16)
