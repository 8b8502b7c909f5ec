"""`dqn-lab export`: save a run's final policy as ONNX, from raw observations to actions."""

from argparse import ArgumentParser
from pathlib import Path

from dqn_lab.errors import UserError
from dqn_lab.policies.extras import require_extra


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("dqn-lab export", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("file", type=Path, metavar="FILE.onnx", help="the file to write")
    given = parser.parse_args(arguments)
    if given.file.suffix.lower() != ".onnx":
        raise UserError(f"{given.file} should end in .onnx.")
    require_extra("onnx", "onnx", "onnxscript")

    from dqn_lab.policies.trained import load_trained_policy

    trained = load_trained_policy(given.run)

    from dqn_lab.policies.onnx_export import export_onnx

    print(f"Wrote {given.file}: {export_onnx(trained, given.file)}")
    return 0
