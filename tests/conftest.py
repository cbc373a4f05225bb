import multiprocessing
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The default of macOS and Windows. Under it a `multiprocessing` lock starts a resource tracker, which the tests for
# leaked processes then see on Linux too.
multiprocessing.set_start_method("spawn", force=True)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the project."""
    folder = Path(os.environ.get("CSVIZ_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set CSVIZ_TEST_DATA to their folder")
    return folder
