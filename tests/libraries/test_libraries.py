"""Libraries give PyTorch's numbers. They have an environment of their own, so pytest runs these only if asked.

python -m minitorch --install-as-torch && pip install -r tests/libraries/requirements.txt && pytest tests/libraries
"""

import json
import re
from pathlib import Path

import pytest

from . import uses


@pytest.mark.parametrize("name", uses.USES)
def test_gives_pytorchs_numbers(name):
    assert uses.torch.__name__ == "minitorch"
    assert uses.run(name) == pytest.approx(json.loads(uses.RECORDED.read_text())[name], rel=1e-3, abs=1e-4)


def test_the_docs_give_the_tested_versions():
    here = Path(__file__).parent
    page = (here.parents[1] / "docs" / "libraries.md").read_text(encoding="utf-8")
    tested = re.findall(r"^(\S+)==(\S+)", (here / "requirements.txt").read_text(), re.MULTILINE)
    assert re.findall(r"^\| ([\w-]+) \| ([\d.]+) \|", page, re.MULTILINE) == tested
