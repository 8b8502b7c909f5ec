"""A pack of seeds that train together, and the one loop."""

from dataclasses import replace

from dqn_lab.agent.agent import Agent
from dqn_lab.agent.heads import CategoricalHead
from dqn_lab.agent.support import REVIEW_EVERY, SupportFinder
from dqn_lab.config.schema import Config
from dqn_lab.envs.stepping import Environments
from dqn_lab.replay.samplers import make_sampler
from dqn_lab.replay.storage import Storage
from dqn_lab.state import State, Stateful
from dqn_lab.training.clock import Clock, Event


class Pack(Stateful):
    """Row i of every part belongs to `config.seed[i]`."""

    saved = ("clock", "agent", "sampler", "support_finder")  # `state` adds the replay and the environments

    def __init__(self, config: Config, environments: Environments, storage: Storage | None = None) -> None:
        self.config, self.environments = config, environments
        algo = config.algo
        self.clock = Clock(config)
        self.agent = Agent(config, environments.task)
        settings = {"capacity": config.replay_size, "n_step": algo.n_step, "stack": environments.task.stack}
        self.storage = Storage(environments.observations, gamma=algo.gamma, **settings) if storage is None else storage
        self.sampler = make_sampler(config)
        self.support_finder = None
        if isinstance(self.agent.head, CategoricalHead) and algo.v_min is None:
            self.support_finder = SupportFinder(self.agent, self.agent.head, self.storage, algo.gamma)

    def step(self) -> None:
        """Act in every environment, remember what happened, and learn as much as is due."""
        actions = self.agent.act(self.environments.observations, self.clock.epsilon)
        outcome = self.environments.step(actions)
        self.agent.observe(outcome)
        self.storage.add(actions, outcome)
        self.sampler.added(*self.storage.newest())
        for event in self.clock.advance():
            if event is Event.UPDATE:
                self._update()
            else:
                self.agent.copy_target()

    def _update(self) -> None:
        slots, loss_weights = self.sampler.draw(len(self.storage), self.clock.progress)
        assessment = self.agent.learn(self.storage.gather(slots), loss_weights, self.clock.lr)
        if self.sampler.uses_errors:
            self.sampler.learned(slots, assessment.errors.detach().abs().cpu().numpy())
        if self.support_finder and self.clock.updates % REVIEW_EVERY == 0:
            self.support_finder.review(assessment)

    def take_metrics(self) -> list[dict[str, float]]:
        """Each seed's training metrics since the last call."""
        shared = {"train/updates": self.clock.updates, "train/lr": self.clock.lr}
        shared |= self.sampler.metrics(self.clock.progress)
        if not self.config.network.noisy:
            shared["train/epsilon"] = self.clock.epsilon
        learning = enumerate(self.agent.take_metrics())
        return [self.environments.take_metrics(row) | metrics | shared for row, metrics in learning]

    def state(self, row: int) -> State:
        return super().state(row) | {"storage": self.storage.state(row), "environments": self.environments.state(row)}

    def restore(self, row: int, state: State) -> None:
        super().restore(row, state)
        self.storage.restore(row, state["storage"])
        self.environments.restore(row, state["environments"])
        for lane in self.environments.restarted.get(row, ()):
            self.storage.cut(row, lane, self.environments.observations[row, lane])

    def keep(self, rows: list[int]) -> "Pack":
        """A pack of these rows alone, which goes on with the bits that they would have had here.

        It takes over the live environments and the replay's memory, so this pack is spent.
        """
        config = replace(self.config, seed=tuple(self.config.seed[row] for row in rows))
        self.storage.keep(rows)
        smaller = Pack(config, self.environments.keep(rows), self.storage)
        for new_row, row in enumerate(rows):
            Stateful.restore(smaller, new_row, Stateful.state(self, row))
        return smaller
