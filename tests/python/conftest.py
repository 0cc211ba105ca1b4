import textwrap
from pathlib import Path

import pytest

from support.pythons import OTHERS, SYSTEM


@pytest.fixture(params=[SYSTEM, *OTHERS], ids=lambda path: Path(path).parent.parent.name)
def python(request):
    return request.param


@pytest.fixture
def run(optimised_ftr, python):
    """Records a program given as text, without site unless asked, and returns the result."""
    def record(text, *flags, record=(), site=False, **options):
        Path("app.py").write_text(textwrap.dedent(text))
        return optimised_ftr("record", "--python", *record, python, *["-S"] * (not site), *flags,
                             "app.py", **options)
    return record
