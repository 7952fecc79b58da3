import os
from pathlib import Path

import pytest
from hypothesis import settings

import roadear
from roadear.audio import write_wav
from roadear.synthesis.street import street_scene

import corpora

# PyTorch's threads spin while they wait, which is very slow on a busy machine.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside material: corpus, reference values and yardstick."""
    folder = os.environ.get("ROADEAR_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the corpus and reference values: set ROADEAR_SHARED to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def detector():
    return roadear.Detector()


@pytest.fixture(scope="session")
def street():
    """Generated traffic with a skid into a crash, breaking glass and a gunshot."""
    return street_scene()


@pytest.fixture(scope="session")
def street_wav(street, tmp_path_factory):
    path = tmp_path_factory.mktemp("street") / "street.wav"
    write_wav(path, street.samples)
    return path


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory):
    return corpora.write_folders(tmp_path_factory.mktemp("corpus"))
