"""Whether a rerun repeated its original."""

import hashlib
from itertools import zip_longest
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from dqn_lab.runs.folder import Run
from dqn_lab.runs.source import differences


def first_difference(original: Run, rerun: Run) -> str | None:
    """In words; `None` if they are identical as far as the original got."""
    record, again = original.record(), rerun.record()
    before, after = _curves(original), _curves(rerun)
    for old, new in zip_longest(before, after if record.is_over else after[: len(before)]):
        if old is None or new is None:
            return f"step {(old or new)['step']} is logged in only one of them"
        if key := next((key for key in old | new if old.get(key) != new.get(key)), None):
            return f"at step {min(old['step'], new['step'])}, {key} was {old.get(key)} and is now {new.get(key)}"
    if record.is_over and (record.status, record.eval_return) != (again.status, again.eval_return):
        return f"it ended {record.status} with {record.eval_return}, and now {again.status} with {again.eval_return}"
    if record.weights_sha256 and record.weights_sha256 != again.weights_sha256:
        return f"at step {record.step}, the final weights differ"
    if record.weights_sha256 and original.policy_path.exists():
        is_intact = hashlib.sha256(original.policy_path.read_bytes()).hexdigest() == record.weights_sha256
        return None if is_intact else "its policy.safetensors is not the file that it wrote"
    return None


def circumstances(original: Run, rerun: Run, study: Path | None) -> list[str]:
    """What differs in versions, code and hardware, and what else might explain a difference."""
    now, found = rerun.record().provenance, []
    for sitting in original.record().sittings if now else ():
        found += differences(sitting.provenance, now, study)
        earlier = sitting.provenance["hardware"]
        found += [
            f"{key} {earlier.get(key)} → {new}" for key, new in now["hardware"].items() if earlier.get(key) != new
        ]
        if sitting.restarted_episodes:
            found.append(f"the original began fresh episodes when it resumed at step {sitting.from_step}")
    return list(dict.fromkeys(found))


def scores_agree(pairs: list[tuple[Run, Run]]) -> str | None:
    """For seeds of one config: Welch's test on the final returns, over the seeds, or a lone seed's episodes."""
    from scipy.stats import ttest_ind_from_stats

    pairs = [pair for pair in pairs if all(run.record().eval_return is not None for run in pair)]
    if not pairs:
        return None
    before, after = (_final_returns(list(runs)) for runs in zip(*pairs, strict=True))
    agree = before[0] == after[0] or ttest_ind_from_stats(*before, *after, equal_var=False).pvalue >= 0.05
    basis = f"{len(pairs)} seeds" if len(pairs) > 1 else "one seed's episodes; more seeds would say more"
    verdict = "agree" if agree else "do not agree"
    return f"the scores {verdict}: {before[0]:.5g} then, {after[0]:.5g} now (Welch's test at 5%, over {basis})"


def _final_returns(runs: list[Run]) -> tuple[float, float, int]:
    """Mean, sample standard deviation and count."""
    if len(runs) > 1:
        returns = [run.record().eval_return or 0.0 for run in runs]
        return fmean(returns), stdev(returns), len(returns)
    last, episodes = runs[0].metrics()[-1], max(runs[0].config().eval.episodes, 2)
    return last["eval/return"], last["eval/return_std"] * (episodes / (episodes - 1)) ** 0.5, episodes


def _curves(run: Run) -> list[dict[str, Any]]:
    return [{key: value for key, value in line.items() if not key.startswith("time/")} for line in run.metrics()]
