"""What every system is given to do."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Workload:
    env: str = "cartpole"
    env_id: str = "CartPole-v1"
    algo: str = "dqn"
    device: str = "cpu"
    hidden: tuple[int, ...]
    batch_size: int
    every: int
    num_envs: int
    capacity: int
    target_every: int
    seeds: int
    warmup: int = 1000
    untimed_steps: int  # the warm-up, compiling, and the start of our W&B process on the same core
    timed_steps: int  # for Rejax, a multiple of the untimed ones

    @property
    def overrides(self) -> list[str]:
        """One update longer than the timed part, which keeps the final evaluation out of it."""
        return (
            f"env={self.env} env.id={self.env_id} algo={self.algo} seed={_list(range(self.seeds))} "
            f"network.hidden={_list(self.hidden)} network.layer_norm=false train.tau=1 train.every={self.every} "
            f"train.batch_size={self.batch_size} train.target_every={self.target_every} train.warmup={self.warmup} "
            f"train.steps={self.untimed_steps + self.timed_steps + self.every} "
            f"buffer.capacity={self.capacity} eval.every=0 eval.episodes=1 eval.max_steps=1 log.every=1000 "
            f"env.num_envs={self.num_envs} device={self.device}"
        ).split()


def _list(values: range | tuple[int, ...]) -> str:
    return f"[{','.join(map(str, values))}]"


# fmt: off
SINGLE = Workload(hidden=(120, 84), batch_size=128, every=10, num_envs=1, capacity=10_000, target_every=500,
                  seeds=1, untimed_steps=60_000, timed_steps=60_000)
LIGHT = replace(SINGLE, num_envs=10, seeds=10, untimed_steps=20_000, timed_steps=40_000)
WIDE = Workload(hidden=(256, 256), batch_size=64, every=2, num_envs=2, capacity=100_000, target_every=256,
                seeds=10, untimed_steps=3000, timed_steps=3000)
RAINBOW = Workload(algo="rainbow", hidden=(128, 128), batch_size=64, every=4, num_envs=4, capacity=50_000,
                   target_every=500, seeds=10, untimed_steps=4000, timed_steps=6000)
MINATAR = Workload(env="minatar", env_id="MinAtar/Breakout-v0", hidden=(128,), batch_size=32, every=4, num_envs=4,
                   capacity=100_000, target_every=1000, seeds=5, untimed_steps=5000, timed_steps=8000)
ATARI = replace(MINATAR, env="atari", env_id="ALE/Pong-v5", hidden=(512,), capacity=20_000,
                seeds=1, warmup=600, untimed_steps=1000, timed_steps=1000)
# fmt: on
