"""The files of a `--config-dir` that Hydra would pass over without a word."""

from argparse import ArgumentParser
from importlib.resources import files
from pathlib import Path

from dqn_lab.config.compose import CONFIG_MODULE, GROUPS
from dqn_lab.errors import UserError


def require_nothing_ignored(arguments: list[str]) -> None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-cd", "--config-dir", type=Path, nargs="?")
    folder = parser.parse_known_args([each for each in arguments if each != "-c"])[0].config_dir
    if folder is None:
        return
    patterns = ["config.yaml", "tuned/*/*", *(f"{group}/*" for group in GROUPS)]
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        if (files(CONFIG_MODULE) / path.relative_to(folder).as_posix()).is_file():
            mend = "dqn-lab reproduce runs a saved config" if path.parent == folder else "Give yours another name"
            raise UserError(f"Hydra would ignore {path}, and use the packaged file of that name. {mend}.")
        if path.suffix == ".yml":
            raise UserError(f"Hydra would ignore {path}. Make its name end in .yaml.")
