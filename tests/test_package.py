"""The project as users get it: built, installed, and used as the README shows."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import media

ROOT = Path(__file__).parent.parent
LAYERS = ["errors", "events", "files", "processes", "audio", "annotations", "settings_files", "detection"]
LAYERS += ["evaluation", "review", "synthesis", "monitoring", "training", "cli"]


def run(*arguments, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(arguments, capture_output=True, text=True, env=environment, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A git repository that holds the working tree's files."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("pyproject.toml", "README.md", "LICENSE", "Makefile", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "src", folder / "src")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments, cwd=folder)
    return folder


def test_make_run_and_both_installs_work_without_torch(clone, street_wav, tmp_path):
    assert "car_crash" in run("make", "run", f"PYTHON={sys.executable}", cwd=clone)
    awkward = shutil.copy(street_wav, tmp_path / "it's $(a) `b` [M][0@0].wav")
    assert f"  {awkward}\n" in run("make", "run", f"AUDIO={awkward}", cwd=clone)

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, clone)
    python = clone / ".venv/bin/python"
    for source in (*tmp_path.glob("*.whl"), f"git+{clone.as_uri()}"):
        run(python, "-m", "pip", "install", "--force-reinstall", "--no-deps", source, cwd=tmp_path)
        assert "site-packages" in run(python, "-c", "import roadear; print(roadear.__file__)", cwd=tmp_path)
        assert "car_crash" in run(python.with_name("roadear"), "detect", street_wav, cwd=tmp_path)
    refusal = subprocess.run([python.with_name("roadear"), "train", "."], capture_output=True, text=True)
    assert "'train' extra" in refusal.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_examples_run(page, street, tmp_path):
    media.write(tmp_path / "junction.mp4", street.samples, video="libx264")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        assert "car_crash" in run(sys.executable, "-c", example, cwd=tmp_path)


def test_imports_point_up_the_layers_and_torch_stays_in_training():
    for path in (ROOT / "src/roadear").rglob("*.py"):
        layer = path.relative_to(ROOT / "src/roadear").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if layer in LAYERS and isinstance(node, ast.Import | ast.ImportFrom):
                package, *inner = (getattr(node, "module", None) or node.names[0].name).split(".")
                assert package not in ("torch", "lightning") or layer == "training", path
                if package == "roadear" and inner:
                    assert LAYERS.index(inner[0]) <= LAYERS.index(layer), path
