"""Filming an episode as GIF or MP4, with no display. Frames go straight to FFmpeg."""

import os
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from dqn_lab.config.schema import EnvConfig
from dqn_lab.envs.adapters import Env
from dqn_lab.envs.making import make_env
from dqn_lab.envs.task import Task
from dqn_lab.errors import UserError, describe
from dqn_lab.policies.extras import require_extra
from dqn_lab.policies.output import drafted

_FASTEST_GIF = 50  # frames a second; browsers play a faster one slowly
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".mp4": {"codec": "libx264", "pix_fmt_out": "yuv420p", "macro_block_size": 2},
    # A palette for each frame, since one for the film would hold it all in memory.
    ".gif": {
        "codec": "gif",
        "pix_fmt_out": "pal8",
        "macro_block_size": 1,
        "quality": None,
        "output_params": ["-vf", "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"],
    },
}


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in _ENCODINGS:
        raise UserError(f"--video {path} should end in {' or '.join(_ENCODINGS)}.")
    require_extra("video", "imageio_ffmpeg")


@contextmanager
def filmed_env(config: EnvConfig, task: Task, path: Path) -> Iterator[Env]:
    """An environment whose first episode is in `path` afterwards."""
    for name in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
        os.environ.setdefault(name, "dummy")  # pygame would look for a screen and a sound card
    try:
        with warnings.catch_warnings(action="ignore"):
            env = make_env(config, task, render_mode="rgb_array")
    except Exception as error:
        raise _cannot_render(config.id, describe(error)) from None
    with closing(env), drafted(path) as draft:
        with closing(_Camera(env, config.id, draft)) as camera:
            yield camera
        if not draft.exists() or not draft.stat().st_size:
            raise OSError("FFmpeg wrote nothing")


class _Camera(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Env, name: str, path: Path) -> None:
        super().__init__(env)
        self._name, self._path, self._episodes = name, path, 0
        self._encoder: Generator[None, np.ndarray | None, None] | None = None

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self._episodes += 1
        start = super().reset(**options)
        self._shoot()
        return start

    def step(self, action: Any) -> Any:
        outcome = super().step(action)
        self._shoot()
        return outcome

    def close(self) -> None:
        """Ends the film. The environment is its maker's to close."""
        if self._encoder:
            self._encoder.close()

    def _shoot(self) -> None:
        if self._episodes > 1:
            return
        try:
            frame = np.ascontiguousarray(self.render())
        except gym.error.DependencyNotInstalled as error:
            raise UserError(f'{describe(error)}\nInstall the extra: pip install ".[video]"') from None
        except Exception as error:
            raise _cannot_render(self._name, describe(error)) from None
        if frame.shape[2:] != (3,) or frame.dtype != np.uint8:
            raise _cannot_render(self._name, "Its render() gives no RGB image of bytes.")
        if self._encoder is None:
            self._encoder = self._start(height=frame.shape[0], width=frame.shape[1])
        self._encoder.send(frame)

    def _start(self, *, height: int, width: int) -> Any:
        from imageio_ffmpeg import write_frames

        rate = self.metadata.get("render_fps") or 30
        rate = min(rate, _FASTEST_GIF) if self._path.suffix == ".gif" else rate
        encoding = _ENCODINGS[self._path.suffix]
        encoder = write_frames(str(self._path), (width, height), fps=rate, ffmpeg_log_level="error", **encoding)
        next(encoder)
        return encoder


def _cannot_render(name: str, reason: str) -> UserError:
    return UserError(f"--video needs an environment with render_mode=rgb_array, and {name} cannot render so. {reason}")
