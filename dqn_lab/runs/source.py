"""The code that makes a run: its fingerprint, a study's copy of it, and what has changed since."""

import hashlib
import json
import platform
import subprocess
import sys
import zipfile
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions, version
from importlib.resources import files
from pathlib import Path
from typing import Any

from dqn_lab.runs.files import replacing

_ROOT = Path(__file__).parent.parent

# What can change a run's numbers. A change to a report or to the display is no change to the results.
_TRAINING_CODE = ("agent/", "envs/", "replay/", "training/", "compiled.py", "randomness.py", "state.py")
_TRAINING_PACKAGES = ("torch", "numpy", "numba", "gymnasium")


def code_identity(env_id: str) -> dict[str, Any]:
    """The part of a run's provenance that must match before results are mixed. The task's module is imported."""
    module = env_id.rpartition(":")[0]
    return {
        "versions": _versions(),
        "code": fingerprint(),
        "env_code": {module: _module_digest(module)} if module else {},
    }


@cache
def fingerprint() -> str:
    return _digest("\0".join(f"{name}\0{text}" for name, text in _training_files(_package_files()).items()))


def differences(earlier: dict[str, Any], now: dict[str, Any], study: Path | None) -> list[str]:
    """In words, how two identities of code differ. Files are named if the study has kept the earlier source."""
    versions, modules = earlier["versions"], earlier["env_code"]
    found = [
        f"{name} {versions.get(name)} → {new}" for name, new in now["versions"].items() if versions.get(name) != new
    ]
    found += [f"module {name}" for name, digest in now["env_code"].items() if modules.get(name, digest) != digest]
    if earlier["code"] != now["code"]:
        changed = _changed_files(study, earlier["code"]) if study else []
        found += changed or [f"dqn_lab's source {earlier['code']} → {now['code']}"]
    return found


def keep_source(study: Path, env_id: str) -> None:
    """Put the package, its configs, the task's module, the git commit and all versions in `source/`, once."""
    identity = code_identity(env_id)
    path = study / "source" / f"{identity['code']}-{_digest(json.dumps(identity))[:8]}.zip"
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    packages = {package.name: package.version for package in distributions()}
    about = identity | {"git_commit": _git_commit(), "packages": dict(sorted(packages.items()))}
    configs = Path(str(files("dqn_lab.conf")))
    with replacing(path, durable=True) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.json", json.dumps(about, indent=2))
        for name, text in _package_files().items():
            archive.writestr(f"dqn_lab/{name}", text)
        for config in configs.rglob("*.yaml"):
            archive.writestr(f"conf/{config.relative_to(configs).as_posix()}", config.read_bytes())
        for module in identity["env_code"]:
            archive.writestr(f"env/{module}.py", _module_text(module))


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _TRAINING_PACKAGES}


@cache
def _package_files() -> dict[str, str]:
    """Read once, so that they stay those that this process imported; as text, so that line ends do not count."""
    names = sorted(path.relative_to(_ROOT).as_posix() for path in _ROOT.rglob("*.py"))
    return {name: (_ROOT / name).read_text(encoding="utf-8") for name in names}


def _training_files(texts: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in texts.items() if name.startswith(_TRAINING_CODE)}


def _changed_files(study: Path, code: str) -> list[str]:
    for path in study.glob(f"source/{code}-*.zip"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            texts = {name.removeprefix("dqn_lab/"): archive.read(name).decode() for name in archive.namelist()}
            changed = _training_files(texts).items() ^ _training_files(_package_files()).items()
            return sorted({f"dqn_lab/{name}" for name, _ in changed})
    return []


@cache
def _module_text(module: str) -> str:
    file = getattr(sys.modules[module], "__file__", None) or ""
    return Path(file).read_text(encoding="utf-8", errors="replace") if file.endswith(".py") else ""


def _module_digest(module: str) -> str:
    return _digest(_module_text(module))


def _git_commit() -> str | None:
    """Of the checkout that the package runs from, or the one that pip installed it from."""
    if (_ROOT.parent / ".git").exists():
        with suppress(OSError):
            line = ["git", "-C", str(_ROOT.parent), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.run(line, capture_output=True, text=True).stdout.strip() or None
    origins = (package.read_text("direct_url.json") for package in distributions(name="dqn-lab"))
    commits = (json.loads(origin or "{}").get("vcs_info", {}).get("commit_id") for origin in origins)
    return next(filter(None, commits), None)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
