import pytest
from small import SMALL, results

from dqn_lab.runs.folder import find_runs

FAULTY = "env.id=toy_envs:Faulty-v0 env.kwargs.max_episode_steps=30"


@pytest.mark.parametrize("algo", ["dqn", "rainbow"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("reset", "RuntimeError: the simulator is down"),
        ("raise", "RuntimeError: the simulator is down"),
        ("nan_reward", "NaN or infinite reward"),
        ("nan_observation", "NaN or infinite observation"),
        ("raise env.kwargs.after=3 env.kwargs.in_evaluation_at=200", "the simulator is down"),
        ("nan_reward env.kwargs.after=3 env.kwargs.in_evaluation_at=600", "NaN or infinite reward"),
    ],
)
def test_a_broken_environment_fails_its_own_seed_alone(train, algo, fault, cause):
    line = f"algo={algo} eval.every=200 {FAULTY} env.kwargs.after=133 env.kwargs.fault={fault}"
    before, victim, after = train(f"{line} seed=[0,1,2]")
    record = victim.record()
    assert (record.status, record.diverged, record.eval_return) == ("failed", False, None)
    assert cause in record.error
    assert "Traceback" in victim.log_path.read_text()
    assert [results(before), results(after)] == [results(train(f"{line} seed={seed}")[0]) for seed in (0, 2)]


@pytest.mark.parametrize("algo", ["dqn", "per"])
def test_a_seed_that_diverges_fails_alone(train, algo):
    line = f"algo={algo} {FAULTY} env.kwargs.fault=huge_reward"
    victim, other = train(f"{line} seed=[1,2]")
    assert (victim.record().status, victim.record().diverged) == ("failed", True)
    assert "train/loss" in victim.record().error
    assert not victim.policy_path.exists()
    assert results(other) == results(train(f"{line} seed=2")[0])


@pytest.mark.parametrize("algo", ["dqn", "rainbow"])
def test_a_whole_pack_may_diverge(train, algo):
    assert [run.record().diverged for run in train(f"algo={algo} train.lr=1e30 seed=[0,1]")] == [True, True]


def test_the_command_names_the_failure_and_exits_with_1(command, tmp_path):
    result = command(f"train {SMALL} {FAULTY} env.kwargs.fault=raise seed=[0,1]")
    assert result.returncode == 1
    assert "seed 1 failed at step 300: RuntimeError: the simulator is down" in result.stderr
    assert [run.record().status for run in find_runs(tmp_path)] == ["finished", "failed"]
