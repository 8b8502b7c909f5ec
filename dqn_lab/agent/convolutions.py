"""The papers' convolutional torsos, as ordinary modules. Each takes (channels, height, width), as a user's would."""

from collections.abc import Callable

from torch import Tensor, nn

Shape = tuple[int, ...]


def minatar(shape: Shape) -> nn.Module:
    """Young and Tian 2019."""
    return _plain(shape, (16, 3, 1))


def nature(shape: Shape) -> nn.Module:
    """Mnih et al. 2015."""
    return _plain(shape, (32, 8, 4), (64, 4, 2), (64, 3, 1))


def efficient(shape: Shape) -> nn.Module:
    """Data-efficient Rainbow's: van Hasselt et al. 2019."""
    return _plain(shape, (32, 5, 5), (64, 5, 5))


def impala(shape: Shape) -> nn.Module:
    """Espeholt et al. 2018: three stages, each of a convolution, a pooling and two residual blocks."""
    layers: list[nn.Module] = []
    for inputs, width in zip((shape[0], 16, 32), (16, 32, 32), strict=True):
        layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.MaxPool2d(3, 2, 1), _Residual(width), _Residual(width)]
    return nn.Sequential(*layers, nn.ReLU())


TORSOS: dict[str, Callable[[Shape], nn.Module]] = {each.__name__: each for each in (minatar, nature, efficient, impala)}


def _plain(shape: Shape, *stages: tuple[int, int, int]) -> nn.Module:
    """Each stage is (channels, kernel, stride)."""
    layers: list[nn.Module] = []
    inputs = shape[0]
    for channels, kernel, stride in stages:
        layers += [nn.Conv2d(inputs, channels, kernel, stride), nn.ReLU(inplace=True)]
        inputs = channels
    return nn.Sequential(*layers)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first, second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.branch = nn.Sequential(nn.ReLU(), first, nn.ReLU(inplace=True), second)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = inputs + self.branch(inputs)
        return outputs
