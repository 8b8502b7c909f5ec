"""The peers, each installed on first use in its own environment under `.peers/`."""

import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]

PEERS = {
    "SB3": ["stable-baselines3==2.9.2", "gymnasium[box2d]", "minatar", "ale-py", "opencv-python-headless"],
    "Tianshou": ["tianshou==2.1.0"],
    "Rejax": ["rejax==0.1.3", "gymnax==0.0.9"],
    "Rejax-CUDA": ["rejax==0.1.3", "gymnax==0.0.9", "jax[cuda12]"],
}


def peer_python(name: str) -> Path:
    home = ROOT / ".peers" / name.lower()
    python, stamp = home / "bin" / "python", home / "installed"
    torch_pin = [line for line in (ROOT / "constraints.txt").read_text().split() if line.startswith("torch==")]
    packages = PEERS[name] + ([] if name.startswith("Rejax") else torch_pin)
    if not python.exists():
        venv.create(home, with_pip=True)
    if not stamp.exists() or stamp.read_text().split() != packages:
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        stamp.write_text(" ".join(packages))
    return python
