"""Print pip constraints that hold each package the tests use at its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
used = (extras[name] for name in ("plot", "datasets", "arrow", "dask", "test"))
for requirements in (project["dependencies"], *used):
    for name, _, version in (requirement.partition(">=") for requirement in requirements):
        if version:
            print(f"{name.partition('[')[0]}=={version}")
