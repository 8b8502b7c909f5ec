"""`dqn-lab eval`: play a run's final policy. With no options, it repeats the run's last evaluation."""

import json
from argparse import ArgumentParser
from pathlib import Path


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("dqn-lab eval", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--episodes", type=int, metavar="N", help="by default the run's eval.episodes")
    parser.add_argument("--epsilon", type=float, help="the chance of a random action; by default its eval.epsilon")
    parser.add_argument("--seed", type=int, help="draws other episodes; by default the run's seed")
    parser.add_argument("--video", type=Path, metavar="FILE", help="film the first episode, as .gif or .mp4")
    parser.add_argument("--json", action="store_true", help="print the metrics and each episode's return as JSON")
    given = parser.parse_args(arguments)

    from dqn_lab.policies.trained import load_trained_policy
    from dqn_lab.policies.video import check_video_path

    if given.video:
        check_video_path(given.video)
    trained = load_trained_policy(given.run)

    from dqn_lab.policies.playing import play

    played = play(trained, episodes=given.episodes, epsilon=given.epsilon, seed=given.seed, video=given.video)
    returns, metrics = played.returns, played.metrics()
    if given.json:
        print(json.dumps(metrics | {"returns": returns.tolist()}))
        return 0
    print(
        f"{len(returns):,} episode(s): mean return {returns.mean():.6g}, standard deviation {returns.std():.3g}, "
        f"from {returns.min():.6g} to {returns.max():.6g}; mean length {played.lengths.mean():.6g}"
    )
    if cut := metrics["eval/cut_episodes"]:
        print(f"{cut} episode(s) were cut at eval.max_steps={trained.config.eval.max_steps}.")
    if given.video:
        print(f"Filmed the first, with return {returns[0]:.6g}: {given.video}")
    return 0
