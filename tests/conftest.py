import os

import pytest
from support.command import Glovebox


@pytest.fixture
def gb(tmp_path):
    """The built command. GLOVEBOX_TEST_SEAL picks the seal; the suite is run once with each."""
    return Glovebox(tmp_path, os.environ.get("GLOVEBOX_TEST_SEAL", "auto"))
