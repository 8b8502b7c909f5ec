"""`dqn-lab VERB ...`: each verb is a module with a `main(arguments) -> exit status`."""

import importlib
import signal
import sys
from pathlib import Path

from dqn_lab.errors import UserError, suggest
from dqn_lab.stopping import Stopped, raise_stopped

VERBS = {
    "train": "train seeds of a config; with -m, a sweep or a search",
    "resume": "finish a run or a study, add seeds, or train further",
    "reproduce": "run a run, a study or a config.yaml again, and check the result",
    "compare": "compare variants across seeds, and write a report",
    "eval": "play a trained policy, and film it",
    "export": "save a trained policy as ONNX",
    "sync": "send runs to Weights & Biases",
}

BAD_INPUT = 2


def main() -> int:
    verb, *arguments = sys.argv[1:] or ["--help"]
    if verb in ("-h", "--help"):
        print("usage: dqn-lab VERB [--help] ...\n")
        print("\n".join(f"  {name:<10} {summary}" for name, summary in VERBS.items()))
        return 0
    # As under `python -m`, the user's own modules are found in the current folder.
    sys.path.append(str(Path.cwd()))
    signal.signal(signal.SIGTERM, raise_stopped)
    try:
        if verb not in VERBS:
            raise UserError(f"Unknown command {verb}.{suggest(verb, VERBS)} The commands are {', '.join(VERBS)}.")
        status: int = importlib.import_module(f"dqn_lab.cli.{verb}").main(arguments)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt as stop:
        print("Interrupted.", file=sys.stderr)
        return 128 + (stop.signal_number if isinstance(stop, Stopped) else signal.SIGINT)
    return status
