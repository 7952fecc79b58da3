"""A Ray cluster of two nodes that listen on loopback and contact nothing. Run as a program, this is it."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Cluster:
    address: str
    environment: dict
    process: psutil.Process
    second_node: psutil.Process


@contextmanager
def two_nodes():
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # Short, since socket paths go in it.
        # Even with usage reports off, a head without this file queries cloud metadata services.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        shared = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(16).hex(),
        }
        own = {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # It reports that reports are off.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Its own address is 127.0.0.1, with no search.
            "RAY_enable_metrics_collection": "0",
            "RAY_enable_worker_prestart": "0",
            "RAY_memory_monitor_refresh_ms": "0",
            "RAY_health_check_initial_delay_ms": "0",
            "RAY_health_check_period_ms": "500",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, __file__], env=shared | own, cwd=home, **pipes) as child:
            process = psutil.Process(child.pid)
            try:
                _, address, raylet = next(line for line in child.stdout if line.startswith("ready ")).split()
                yield Cluster(address, shared, process, psutil.Process(int(raylet)))
            finally:
                kill_tree(process)


def kill_tree(root):
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _serve():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster as RayCluster

    # With the dashboard off, this process would do nothing but report usage.
    assert Node.start_api_server
    Node.start_api_server = lambda *_, **__: None
    cluster = RayCluster()
    for _ in range(2):
        node = cluster.add_node(
            node_ip_address="127.0.0.1",
            num_cpus=1,
            num_gpus=0,
            resources={"TPU": 0},  # Finding one would lead to a metadata service.
            object_store_memory=80 << 20,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
            dashboard_agent_listen_port=0,
        )
    print("ready", cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _serve()
