"""What `dqn-lab reproduce` runs again, and its verdict."""

from dataclasses import replace
from pathlib import Path

from dqn_lab.config.identity import config_digest
from dqn_lab.config.saved import load_config
from dqn_lab.config.schema import MAX_RUNS, Config
from dqn_lab.errors import UserError
from dqn_lab.runs.agreement import circumstances, first_difference, scores_agree
from dqn_lab.runs.folder import Run, find_runs
from dqn_lab.sweep.amending import Amendments
from dqn_lab.sweep.study import Entry, by_config, entries_for, study_of


def plan_reruns(path: Path, amendments: Amendments) -> dict[Entry, Run | None]:
    """Each new run, with the original that it should repeat: none, if a learning setting or the seed has changed."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir():
        saved = [(run.config(), run) for run in find_runs(path)]
    else:
        saved = [(load_config(path), Run(path.parent))]

    originals: dict[tuple[str, int], Run] = {}
    configs: dict[tuple[str, int], Config] = {}
    for config, run in saved:
        record = run.record() if run.record_path.exists() else None
        if record and (record.is_over or run.metric_lines()):
            twin = originals.setdefault((record.config_digest, record.seed), run)
            if twin != run:
                raise UserError(f"{twin.path} and {run.path} are the same run. Reproduce one study at a time.")
        for one in amendments.apply(replace(config, out=None)).each_seed():
            configs[config_digest(one), one.seed[0]] = one
        if len(configs) > MAX_RUNS:
            raise UserError(f"That makes over {MAX_RUNS:,} runs, which is the limit.")

    reruns, sources = {}, {run.path.resolve() for _, run in saved}
    for entry in entries_for(configs.values()):
        if entry.record and (entry.record.sittings or entry.run.path.resolve() in sources):
            raise UserError(f"{entry.run.path} exists already, and would prove nothing. Choose another out=.")
        original = originals.get((config_digest(entry.config), entry.config.seed[0]))
        is_comparable = original is not None and "log.every" not in amendments.settings
        together = original.record().pack if original and is_comparable else ()
        reruns[replace(entry, together=together)] = original if is_comparable else None
    return reruns


def verdict(reruns: dict[Entry, Run | None]) -> tuple[bool, list[str]]:
    """Whether all is well, and what to tell the user."""
    over = {entry: original for entry, original in reruns.items() if entry.run.record().is_over}
    pairs = {entry: (original, entry.run) for entry, original in over.items() if original}
    lines = _differences(pairs)
    if len(over) < len(reruns):
        lines.append(f"{len(reruns) - len(over)} rerun(s) did not finish, and were not compared.")
    if lines:
        return False, lines
    if not pairs:
        is_finished = all(entry.run.record().status == "finished" for entry in reruns)
        return is_finished, ["Nothing was compared: there is no earlier result of these settings and seeds."]

    if partial := sum(not original.record().is_over for original, _ in pairs.values()):
        lines.append(f"{partial} original(s) had not finished, and were compared as far as they got.")
    if len(reruns) > len(pairs):
        lines.append(f"{len(reruns) - len(pairs)} run(s) had no earlier result to compare with.")
    return True, [*lines, "identical"]


def _differences(pairs: dict[Entry, tuple[Run, Run]]) -> list[str]:
    lines, causes = [], []
    for group in by_config(list(pairs)).values():
        differing = {entry: found for entry in group if (found := first_difference(*pairs[entry]))}
        for entry, found in differing.items():
            original, rerun = pairs[entry]
            lines.append(f"different: {original.path}: {found}")
            causes += circumstances(original, rerun, study_of(original, entry.config))
        if differing and (scores := scores_agree([pairs[entry] for entry in group])):
            lines.append(f"{pairs[group[0]][0].path.parent}: {scores}")
    if causes:
        lines.append(f"Changed since: {'; '.join(dict.fromkeys(causes))}")
    elif lines:
        lines.append("Versions, code and hardware are the same. Does the environment use randomness outside np_random?")
    return lines
