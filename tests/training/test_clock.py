import pytest
from small import small_config

from dqn_lab.training.clock import Clock, Event


def events(line):
    config = small_config(line)
    clock, happened = Clock(config), []
    while clock.step < config.train.steps:
        happened += clock.advance()
    return happened


def clock_at(step, line):
    clock = Clock(small_config(f"env.num_envs=1 train.warmup=0 train.steps=2000 {line}"))
    for _ in range(step):
        list(clock.advance())
    return clock


@pytest.mark.parametrize(
    "line",
    [
        "env.num_envs=1 train.target_every=501 train.every=10 train.steps=5010",
        "env.num_envs=4 train.target_every=10 train.steps=100",
    ],
)
def test_no_copy_of_the_target_is_skipped(line):
    assert events(f"{line} train.warmup=0").count(Event.COPY_TARGET) == 10


@pytest.mark.parametrize(("every", "updates"), [(4, 125), (0.5, 1000), (0.1, 5000), (2.5, 200), (7, 71)])
def test_the_number_of_environments_changes_nothing_that_is_due(every, updates):
    alone, *others = (events(f"train.every={every} env.num_envs={count}") for count in (1, 7, 256))
    assert alone.count(Event.UPDATE) == updates
    assert others == [alone, alone]


def test_a_soft_target_is_never_copied():
    assert Event.COPY_TARGET not in events("train.tau=0.5")


@pytest.mark.parametrize("length", ["algo.epsilon.steps=1000", "algo.epsilon.fraction=0.5"])
def test_epsilon_anneals_and_goes_on_from_a_saved_state(length):
    line = f"algo.epsilon.end=0.1 {length}"
    resumed = clock_at(0, line)
    assert resumed.epsilon == 1
    resumed.restore(0, clock_at(500, line).state(0))
    assert resumed.epsilon == pytest.approx(0.55)
    assert clock_at(1500, line).epsilon == 0.1


def test_noise_replaces_epsilon_after_the_warm_up_and_switching_it_off_brings_epsilon_back():
    assert [clock_at(step, "algo=rainbow train.warmup=50").epsilon for step in (49, 50)] == [1, 0]
    assert clock_at(50, "algo=rainbow network.noisy=false").epsilon == clock_at(50, "algo=dqn").epsilon > 0.5


@pytest.mark.parametrize(("schedule", "share"), [("constant", 1), ("linear", 0.75), ("cosine", 0.853553)])
def test_learning_rate_a_quarter_of_the_way(schedule, share):
    assert clock_at(500, f"train.lr=0.1 train.lr_schedule={schedule}").lr == pytest.approx(0.1 * share)
