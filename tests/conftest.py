import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside material: corpus, reference values and yardstick."""
    folder = os.environ.get("ROADEAR_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the corpus and reference values: set ROADEAR_SHARED to their folder")
    return Path(folder).resolve()
