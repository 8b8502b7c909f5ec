import json
import sys
from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

import dqn_lab
from dqn_lab.cli.eval import main as evaluate
from dqn_lab.errors import UserError


@pytest.fixture
def played(capsys):
    def play(run, line=""):
        assert evaluate([str(run.path), "--json", *line.split()]) == 0
        return json.loads(capsys.readouterr().out)

    return play


def test_eval_repeats_the_last_evaluation_or_plays_other_episodes(train, played):
    [run] = train("algo=rainbow")
    assert played(run)["eval/q_start"] == run.metrics()[-1]["eval/q_start"]
    assert played(run)["eval/return"] == run.record().eval_return
    assert played(run, "--seed 1")["eval/q_start"] != played(run)["eval/q_start"]
    assert played(run, "--epsilon 1")["returns"] != played(run)["returns"]
    assert len(played(run, "--episodes 70")["returns"]) == 70


def test_the_command_films_cartpole_with_no_display(train, command, monkeypatch):
    [run] = train()
    monkeypatch.delenv("DISPLAY", raising=False)
    done = command("eval --video clips/a.gif", run.path)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"mean return {run.record().eval_return:.6g}" in done.stdout
    with Image.open("clips/a.gif") as film:
        assert f"with return {film.n_frames - 1}:" in done.stdout
        assert film.size == (600, 400)


@pytest.mark.parametrize("name", ["a.gif", "-a b.MP4"])
def test_a_film_holds_each_frame_of_the_first_episode_alone(train, name):
    [run] = train("env.id=policies.odd_envs:Bytes-v0")
    evaluate([str(run.path), "--episodes=40", f"--video={name}"])
    if name.endswith("gif"):
        frames = [np.array(frame.convert("L")) for frame in ImageSequence.Iterator(Image.open(name))]
    else:
        _, *raw = imageio_ffmpeg.read_frames(Path(name).absolute())
        frames = [np.frombuffer(frame, np.uint8) for frame in raw]
    assert [frame.mean() for frame in frames] == pytest.approx([0, 40, 80, 120, 160, 200], abs=3)


def test_a_loaded_policy_takes_one_observation_or_a_batch(train):
    [run] = train("env.id=policies.odd_envs:Bytes-v0")
    policy, env = dqn_lab.load_policy(run), gym.make("Bytes-v0")
    action = policy(env.reset(seed=0)[0])
    assert type(action) is int
    assert env.step(action)[1] == 1  # the best of the actions -1, 0 and 1
    assert policy([[1, 2, 3], [4, 5, 6]]).tolist() == [1, 1]
    assert dqn_lab.load_policy(str(run.policy_path)).values(np.ones((2, 5, 3))).shape == (2, 5, 3)
    for bad, message in [([1, 2], r"shape \(3,\)"), ([1, 2, np.nan], "finite"), ("text", "numbers")]:
        with pytest.raises(UserError, match=message):
            policy(bad)


def test_bad_input_is_refused_and_leaves_no_file(train, monkeypatch):
    run, other = train("env.id=toy_envs:Counter-v0 seed=[0,1] out=study")

    def refused(message, path, line=""):
        with pytest.raises(UserError, match=message):
            evaluate([str(path), *line.split()])

    refused("not a folder", "nowhere")
    refused("holds 2 runs", "study")
    refused("eval.episodes=0", run.path, "--episodes 0")
    refused("should end in .mp4 or .gif", run.path, "--video a.avi")
    refused("cannot render", run.path, "--video a.gif")
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    refused(r"\[video\]", run.path, "--video a.gif")
    assert [path.name for path in Path().iterdir()] == ["study"]

    run.config_path.write_text(run.config_path.read_text().replace("- 19", "- 20"))
    refused("do not fit", run.path)
    run.policy_path.write_bytes(other.policy_path.read_bytes())
    refused("SHA-256 differs", run.path)
    run.policy_path.write_bytes(b"torn")
    refused("Cannot read", run.path)
    run.write_record(run.record().model_copy(update={"status": "interrupted"}))
    refused("status is interrupted", run.path)
