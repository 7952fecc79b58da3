import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from roadear.errors import ModelError, RoadearError
from roadear.monitoring import service
from roadear.monitoring.cameras import Cameras
from roadear.monitoring.settings import Camera, Console, Mqtt, WatchSettings

from broker import HOST, Mosquitto
from programs import wait_for


@pytest.fixture
def make(tmp_path, street_wav):
    def make(console, deaf_s=0.01, mqtt=None):
        camera = Camera(name="a", source=str(street_wav), deaf_s=deaf_s)
        settings = WatchSettings(data_dir=tmp_path, cameras=[camera], console=console, mqtt=mqtt)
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


def test_a_broker_hears_that_cameras_are_deaf_while_the_detector_stalls(make, monkeypatch, tmp_path):
    stop, stuck, released = threading.Event(), threading.Event(), threading.Event()

    def stall(cameras, feeds):
        stuck.set()
        released.wait(60)

    def health():
        states = map(json.loads, subscriber.payloads("roadear/roadear/a/health"))
        return [(state["health"], state["reason"]) for state in states][-1:]

    def messages():
        return [message["type"] for message in subscriber.events() if message["type"].startswith("camera.")]

    with (
        Mosquitto(tmp_path / "broker") as broker,
        make(Console(enabled=False), deaf_s=60, mqtt=Mqtt(host=HOST, port=broker.port)) as site,
        ThreadPoolExecutor() as pool,
    ):
        subscriber = broker.subscribe()
        run = pool.submit(site.run, stop)
        try:
            wait_for(lambda: health() == [("listening", "")])
            with monkeypatch.context() as patch:
                patch.setattr(Cameras, "_score", stall)
                wait_for(stuck.is_set)
                patch.setattr(service, "STALL_S", 0)
                wait_for(lambda: health() == [("deaf", "the detector has stalled")])
            wait_for(lambda: not site.faults())
            released.set()
            wait_for(lambda: health()[0][0] == "listening" and len(messages()) == 2)
        finally:
            released.set()
            stop.set()
        run.result()
        assert messages() == ["camera.deaf", "camera.listening"]
