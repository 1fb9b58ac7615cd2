import pytest

from server.platforms.handins import open_export
from tests.server.platforms.examples import unpacked, zipped


@pytest.fixture(params=[zipped, unpacked])
def export_of(request, tmp_path):
    return lambda files: open_export([request.param(tmp_path, files)], 1000)
