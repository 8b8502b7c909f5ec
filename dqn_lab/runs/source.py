"""The code that makes a run: its fingerprint, a study's copy of it, and what has changed since."""

import ast
import hashlib
import json
import platform
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from importlib.resources import files
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from dqn_lab.config.schema import Config
from dqn_lab.envs.making import entry_module
from dqn_lab.importing import import_module
from dqn_lab.runs.files import replacing

_ROOT = Path(__file__).parent.parent

# What can change a run's numbers. A change to a report or to the display is no change to the results.
_TRAINING_CODE = ("agent/", "envs/", "replay/", "training/", "compiled.py", "randomness.py", "state.py")
_TRAINING_PACKAGES = ("torch", "numpy", "numba", "gymnasium", "box2d", "minatar", "ale-py", "opencv-python-headless")


def own_modules(config: Config) -> tuple[str, ...]:
    """The modules that the user's own parts come from."""
    parts = [config.env.id, config.algo.head, config.network.torso, config.buffer.sampler]
    parts += [wrapper.name for wrapper in config.env.wrappers]
    modules = {part.partition(":")[0] for part in parts if ":" in part}
    if ":" in config.env.id and not (defining := entry_module(config.env)).startswith("gymnasium."):
        modules.add(defining)
    return tuple(sorted(filter(None, modules)))


def code_identity(modules: tuple[str, ...]) -> dict[str, Any]:
    """The part of a run's provenance that must match before results are mixed."""
    own_code = {name: _digest(text) for name, text in _own_sources(modules).items()}
    return {"versions": _versions(), "code": fingerprint(), "own_code": own_code}


@cache
def fingerprint() -> str:
    return _digest("\0".join(f"{name}\0{text}" for name, text in _training_files(_package_files()).items()))


def differences(earlier: dict[str, Any], now: dict[str, Any], study: Path | None) -> list[str]:
    """In words, how two identities of code differ. Files are named if the study has kept the earlier source."""
    versions, modules = earlier["versions"], earlier["own_code"]
    found = [
        f"{name} {versions.get(name)} → {new}"
        for name, new in now["versions"].items()
        if versions.get(name, new) != new
    ]
    found += [f"module {name}" for name, digest in now["own_code"].items() if modules.get(name, digest) != digest]
    if earlier["code"] != now["code"]:
        changed = _changed_files(study, earlier["code"]) if study else []
        found += changed or [f"dqn_lab's source {earlier['code']} → {now['code']}"]
    return found


def keep_source(study: Path, modules: tuple[str, ...]) -> None:
    """Put the package, its configs, the user's modules, the git commit and all versions in `source/`, once."""
    identity = code_identity(modules)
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
        for module, text in _own_sources(modules).items():
            archive.writestr(f"own/{module}.py", text)


@cache
def _versions() -> dict[str, str]:
    installed = {name: package.version for name in _TRAINING_PACKAGES for package in distributions(name=name)}
    return {"python": platform.python_version()} | installed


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
def _own_sources(names: tuple[str, ...]) -> dict[str, str]:
    """These modules' source by name, with that of the modules which they import from beside them."""
    sources: dict[str, str] = {}
    waiting = [import_module(name, setting="A part of your own") for name in names]
    while waiting:
        module = waiting.pop()
        if module.__name__ in sources or not (home := _home(module)):
            continue
        sources[module.__name__] = text = Path(str(module.__file__)).read_text(encoding="utf-8", errors="replace")
        imported = (sys.modules.get(name) for name in (module.__package__ or "", *_imports(text, module.__package__)))
        waiting += [other for other in imported if other and _home(other) == home]
    return dict(sorted(sources.items()))


def _home(module: ModuleType) -> Path | None:
    """The folder that a module was found in; among installed packages, its own package. None for dqn_lab's."""
    path, names = Path(getattr(module, "__file__", None) or ""), module.__name__.split(".")
    if path.suffix != ".py" or names[0] == "dqn_lab":
        return None
    folder = path.parents[len(names) - (path.stem != "__init__")]
    return folder / names[0] if folder.name in ("site-packages", "dist-packages") else folder


def _imports(text: str, package: str | None) -> Iterator[str]:
    for node in ast.walk(ast.parse(text.removeprefix("\ufeff"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            yield (base := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{base}.{alias.name}" for alias in node.names)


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
