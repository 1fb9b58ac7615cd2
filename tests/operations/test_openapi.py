import pytest

from tests.harness import Site
from tests.operations import contract


@pytest.fixture
def started(tmp_path, new_database):
    with Site(tmp_path, new_database(), throttle=0) as site:
        yield site.start()
        assert "Traceback" not in site.log, site.log[site.log.find("Traceback") :][:9000]


@pytest.mark.slow
def test_schemathesis_finds_no_500_and_no_undocumented_reply(started):
    statuses = contract.schemathesis(started, examples=5)
    assert statuses[200] > 50 and statuses[422] > 50, statuses


@pytest.mark.slow
def test_no_awkward_value_in_an_otherwise_valid_request_gets_a_500(started):
    assert contract.awkward_values(started) == []
