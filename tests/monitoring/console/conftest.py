import httpx
import pytest

from sites import StagedSite, serving


@pytest.fixture
def site(tmp_path):
    site = StagedSite(tmp_path)
    yield site
    site.store.close()


@pytest.fixture
def server(site):
    with serving(site) as server:
        yield server


@pytest.fixture
def client(server):
    # Loading the certificate authorities would take longer than most of these tests.
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False, verify=False) as client:
        yield client
