"""From stored rows to what a network reads: an image, a vector of the other features, and the action mask."""

import numpy as np
import torch
from torch import Tensor

from dqn_lab.agent.exploration import FORBIDDEN
from dqn_lab.agent.layout import Array
from dqn_lab.agent.transfer import sent
from dqn_lab.compiled import compiled
from dqn_lab.envs.task import Task
from dqn_lab.state import Stateful

_FURTHEST = 10.0  # standard deviations, for a feature that has hardly varied so far


class Inputs(Stateful):
    """Bytes are scaled to [0, 1]. With `standardize`, each seed keeps its own mean and deviation of each feature."""

    saved = ("count", "mean", "squares", "shift", "scale")

    def __init__(self, task: Task, *, standardize: bool, seeds: int, device: torch.device) -> None:
        self.task, self.standardizes, self._device = task, standardize, device
        self._is_plain = task.dtype == "float32" and not (task.has_mask or task.byte_spans or standardize)
        self._ranges = np.ones(task.features, np.float32)
        for start, stop in task.byte_spans:
            self._ranges[start:stop] = 255
        self.pixel_scale = 1 / 255 if task.image and (task.image.start, task.image.stop) in task.byte_spans else 1.0

        self.count = 0
        self.mean = self.squares = self.shift = self.scale = None
        if standardize:
            self.mean, self.squares = np.zeros((2, seeds, task.features))  # Welford's sums
            self.shift, self.scale = np.zeros_like(self.mean, np.float32), np.ones_like(self.mean, np.float32)

    def observe(self, rows: np.ndarray) -> None:
        """Count the newest frame of rows [seed, lane, feature] into the statistics."""
        if self.standardizes:
            newest = rows.shape[2] - self.task.frame_size
            _welford(rows, newest, self.count, self.mean, self.squares, self.shift, self.scale)
            self.count += rows.shape[1]

    def arrays(self, row: int) -> dict[str, np.ndarray]:
        """A policy needs the statistics, and not the sums behind them."""
        return {name: array for name, array in super().arrays(row).items() if name in ("shift", "scale")}

    def vector(self, rows: Array, *, without_image: bool = False) -> Array:
        """[seed, batch, stack × features], in float32."""
        if self._is_plain and not without_image:
            return rows
        in_numpy = isinstance(rows, np.ndarray)
        if self.standardizes and in_numpy and not without_image:  # acting would spend as long on this as on its layers
            return _standardized(rows, self.task.frame_size, self.shift, self.scale)
        features = self._frames(rows)[..., : self.task.features]
        features = features.astype(np.float32) if in_numpy else features.float()
        if self.standardizes:
            shift, scale = (self._like(rows, each)[:, None, None] for each in (self.shift, self.scale))
            features = ((features - shift) * scale).clip(-_FURTHEST, _FURTHEST)
        elif self.task.byte_spans:
            features = features / self._like(rows, self._ranges)
        if without_image and (image := self.task.image):
            features = features[..., self._like(rows, np.r_[: image.start, image.stop : self.task.features])]
        flat = features.reshape(*rows.shape[:2], -1)
        return np.ascontiguousarray(flat) if in_numpy else flat.contiguous()

    def image(self, rows: Array) -> Tensor:
        """The pixels in float32, with bytes scaled."""
        pixels = self.pixels(rows).float()
        return pixels if self.pixel_scale == 1 else pixels.mul_(self.pixel_scale)

    def pixels(self, rows: Array) -> Tensor:
        """One seed's rows [batch, feature] to [batch, stack × channels, height, width], stored channels last."""
        image = self.task.image
        assert image
        pixels = self._frames(torch.as_tensor(rows))[..., image.start : image.stop]
        if image.channels_first:
            pieces = pixels.reshape(-1, self.task.stack * image.channels, image.height, image.width, 1)
        else:
            pieces = pixels.reshape(-1, self.task.stack, image.height, image.width, image.channels)
        return torch.cat(pieces.unbind(1), -1).permute(0, 3, 1, 2)  # twice as fast as a permuted copy

    def masked(self, values: Array, rows: Array) -> Array:
        """Values [..., action], with `FORBIDDEN` where the rows' masks rule an action out."""
        if not self.task.has_mask:
            return values
        allowed = rows[..., -self.task.actions :] != 0
        if isinstance(values, np.ndarray):
            return np.where(allowed, values, FORBIDDEN)
        return torch.where(torch.as_tensor(allowed), values, FORBIDDEN)

    def _like(self, rows: Array, array: Array) -> Array:
        return array if isinstance(rows, np.ndarray) else sent(lambda: array, self._device)

    def _frames(self, rows: Array) -> Array:
        return rows.reshape(*rows.shape[:-1], self.task.stack, self.task.frame_size)


@compiled
def _standardized(rows: np.ndarray, frame_size: int, shift: Array, scale: Array) -> np.ndarray:
    (seeds, batch, size), features = rows.shape, shift.shape[1]
    stack, furthest = size // frame_size, np.float32(_FURTHEST)
    result = np.empty((seeds, batch, stack * features), np.float32)
    for seed, item, frame in np.ndindex(seeds, batch, stack):
        for feature in range(features):
            value = np.float32(rows[seed, item, frame * frame_size + feature]) - shift[seed, feature]
            result[seed, item, frame * features + feature] = min(max(value * scale[seed, feature], -furthest), furthest)
    return result


@compiled
def _welford(rows: np.ndarray, first: int, count: int, mean: Array, squares: Array, shift: Array, scale: Array) -> None:
    (seeds, features), lanes = mean.shape, rows.shape[1]
    for seed, feature in np.ndindex(seeds, features):
        for lane in range(lanes):
            value = np.float32(rows[seed, lane, first + feature])
            deviation = value - mean[seed, feature]
            mean[seed, feature] += deviation / (count + lane + 1)
            squares[seed, feature] += deviation * (value - mean[seed, feature])
        shift[seed, feature] = mean[seed, feature]
        scale[seed, feature] = 1 / np.sqrt(squares[seed, feature] / (count + lanes) + 1e-12)
