"""`detect --ray`, on a real cluster of two nodes."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from roadear.audio import write_wav

import media
import programs
from checks import roadear_cli
from ray_cluster import kill_tree, two_nodes
from running_jobs import has_ended, journalled, reader_of, running

pytestmark = pytest.mark.skipif(
    not (find_spec("ray") or os.environ.get("ROADEAR_NO_SKIPS")), reason="needs the 'cluster' extra"
)


def test_the_output_is_that_of_one_machine_though_a_worker_and_a_node_die(street, street_wav, tmp_path):
    archive, long, output = tmp_path / "archive", tmp_path / "archive/00.wav", tmp_path / "ray.tsv"
    archive.mkdir()
    write_wav(long, np.tile(street.samples, 40))
    for index in range(1, 25):
        os.link(street_wav, archive / f"{index:02}.wav")
    (archive / "10.mp4").write_text("not a video")
    media.write(archive / "20.flac", street.samples[:40_000])
    os.mkfifo(tmp_path / "pipe")
    arguments = ["archive", "gone.wav", "--sensitivity", "high"]
    local = roadear_cli("detect", *arguments, "-o", "local.tsv", cwd=tmp_path)

    with two_nodes() as cluster:
        on_ray = ["pipe", "--timeout", 3, "-o", output, "--ray", cluster.address]
        with running(
            *arguments, *on_ray, cwd=tmp_path, env=cluster.environment, stdout=subprocess.PIPE
        ) as job:
            reader = programs.wait_for(lambda: job.poll() or reader_of(long, cluster.process), 240)
            assert job.poll() is None, job.stderr.read()
            reader.parent().kill()
            programs.wait_for(lambda: has_ended(reader))
            programs.wait_for(lambda: journalled(output), 240)
            kill_tree(cluster.second_node)
            printed, messages = job.communicate(timeout=400)

    assert output.read_text() == (tmp_path / "local.tsv").read_text()
    assert (job.returncode, printed) == (1, "")
    assert "a Ray worker was lost" in messages
    others = [line for line in messages.splitlines() if "a Ray worker was lost" not in line]
    assert len(others) == 4, messages
    bad, gone, hung, summary = others
    assert bad == local.stderr.splitlines()[0]
    assert gone.startswith("error: gone.wav: No such file or directory on node ")
    assert gone.endswith(f"every node must be able to read {tmp_path / 'gone.wav'}")
    assert hung.startswith("error: pipe: ")
    assert summary == "3 of 29 recordings could not be read in full"
    assert not journalled(output)


@pytest.mark.parametrize(
    ("source", "address", "cause"),
    [
        ("a.wav", "127.0.0.1:{port}", "no Ray cluster answers"),
        ("a.wav", "ray://127.0.0.1:{port}", "HOST:PORT"),
        ("-", "127.0.0.1:{port}", "cannot read a stream"),
    ],
)
def test_a_mistake_gets_one_line(source, address, cause, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = address.format(port=unheard.getsockname()[1])
        result = roadear_cli("detect", source, "b.wav", "--ray", address, "-o", "x.tsv", cwd=tmp_path)
    (message,) = result.stderr.splitlines()
    assert (result.returncode, cause in message) == (1, True)
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(street_wav):
    without_ray = "import sys; sys.modules['ray'] = None; from roadear.cli import main; main()"
    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments = ["detect", street_wav, "--ray", f"127.0.0.1:{server.getsockname()[1]}"]
        result = subprocess.run(
            [sys.executable, "-c", without_ray, *arguments], capture_output=True, text=True
        )
    assert result.stderr == "error: --ray needs Ray; install roadear with its 'cluster' extra\n"


def test_a_missing_token_is_named(street_wav, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    environment |= {"HOME": str(tmp_path), "RAY_AUTH_MODE": "token"}
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = roadear_cli(
            "detect", street_wav, "--ray", f"127.0.0.1:{server.getsockname()[1]}", env=environment
        )
    (message,) = result.stderr.splitlines()
    assert "set RAY_AUTH_TOKEN" in message
