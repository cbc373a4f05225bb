import pytest

from csviz.storage.model_file import load_model, save_model
from tests.scoring.applicants import applicants, model_on


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("scoring") / "loans.csvizmodel"
    save_model(model_on(applicants(1500, 0)), path)
    return path


@pytest.fixture(scope="session")
def model(model_file):
    return load_model(model_file)
