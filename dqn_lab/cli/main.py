"""`dqn-lab VERB ...`: each verb is a module with a `main(arguments) -> exit status`."""

import importlib
import sys
from pathlib import Path

from dqn_lab.errors import UserError, suggest

VERBS = {
    "train": "train one or more seeds of a config",
    "sync": "send runs to Weights & Biases",
}

BAD_INPUT, INTERRUPTED = 2, 130


def main() -> int:
    verb, *arguments = sys.argv[1:] or ["--help"]
    if verb in ("-h", "--help"):
        print("usage: dqn-lab VERB [--help] ...\n")
        print("\n".join(f"  {name:<10} {summary}" for name, summary in VERBS.items()))
        return 0
    # As under `python -m`, the user's own modules are found in the current folder.
    sys.path.append(str(Path.cwd()))
    try:
        if verb not in VERBS:
            raise UserError(f"Unknown command {verb}.{suggest(verb, VERBS)} The commands are {', '.join(VERBS)}.")
        status: int = importlib.import_module(f"dqn_lab.cli.{verb}").main(arguments)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    return status
