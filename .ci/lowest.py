"""Print every requirement in pyproject.toml, pinned to its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
del extras["cuda12"]  # only one build of CuPy can be installed
for requirement in sorted({*project["dependencies"], *(each for extra in extras.values() for each in extra)}):
    print(requirement.replace(">=", "==").replace("[ctk]", ""))  # the CUDA toolkit is gigabytes
