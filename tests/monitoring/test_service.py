import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from roadear.errors import ModelError, RoadearError
from roadear.monitoring import service
from roadear.monitoring.cameras import Cameras
from roadear.monitoring.settings import Camera, Console, WatchSettings

from programs import wait_for


@pytest.fixture
def make(tmp_path, street_wav):
    def make(console):
        camera = Camera(name="a", source=str(street_wav), deaf_s=0.01)
        settings = WatchSettings(data_dir=tmp_path, cameras=[camera], console=console)
        return closing(service.Service(settings, print))

    return make


def test_only_a_port_that_nobody_chose_gives_way(make, caplog):
    stop = threading.Event()
    stop.set()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with make(Console(port=port)) as site, pytest.raises(RoadearError, match=f"port {port}: .* in use"):
            site.run(stop)
        with make(Console.model_construct(set(), port=port)) as site:
            site.run(stop)
    assert "takes a free one" in caplog.text


def test_a_stalled_detector_is_a_fault_and_a_failed_one_ends_the_run(make, monkeypatch):
    released = threading.Event()

    def stall(cameras, stop):
        released.wait(60)
        raise ModelError("it gives NaN")

    monkeypatch.setattr(Cameras, "run", stall)
    monkeypatch.setattr(service, "STALL_S", 0)
    with make(Console(enabled=False)) as site, ThreadPoolExecutor() as pool:
        run = pool.submit(site.run, threading.Event())
        assert wait_for(site.faults) == ["the detector has stalled"]
        released.set()
        with pytest.raises(ModelError):
            run.result()
