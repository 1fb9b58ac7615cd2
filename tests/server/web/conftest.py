import httpx
import pytest

AS_A_BROWSER = {"accept": "text/html"}


@pytest.fixture
def client(server):
    """With cookies of its own."""
    with httpx.Client(base_url=server.url, headers=AS_A_BROWSER, trust_env=False) as client:
        yield client
