import os

import pytest

import glovebox


@pytest.fixture(scope="module")
def pool():
    with glovebox.Pool(jobs=2, seal=os.environ.get("GLOVEBOX_TEST_SEAL")) as started:
        yield started
