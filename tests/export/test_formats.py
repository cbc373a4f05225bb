"""The suffix picks the format, and a model that a format cannot hold is refused."""

import numpy as np
import pytest

from csviz import AdversarialClassifier, CostSensitiveGMM
from csviz.common.errors import InputError
from csviz.export import formats
from csviz.export.formats import export_model
from tests.cli.calling import refusal
from tests.export.samples import trained

CLASSES = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 2)) + CLASSES[:, None]


@pytest.mark.parametrize(
    ("name", "suffix", "able"),
    [
        ("forest", ".sql", "Python (.py) or ONNX (.onnx)."),
        ("gmm-baseline", ".XLSX", "Python (.py), SQL (.sql) or ONNX (.onnx)."),
    ],
)
def test_a_refusal_names_the_formats_that_can_and_offers_the_scorecard(name, suffix, able, tmp_path):
    message = refusal("export", trained(name, "three"), "--out", tmp_path / f"rule{suffix}")
    assert f"It can be exported as {able}" in message and "--model scorecard" in message
    assert not list(tmp_path.iterdir())


def test_a_refusal_says_what_stands_in_the_way(tmp_path):
    with pytest.raises(InputError, match="with full covariances cannot be exported as SQL"):
        export_model(CostSensitiveGMM(n_components=1, covariance_type="full").fit(X, CLASSES), tmp_path / "rule.sql")
    row_costs = (1 - np.eye(2)) * np.linspace(1, 2, 40)[:, None, None]
    with pytest.raises(InputError, match=r"differ by row cannot be exported as ONNX\. It can be exported as Python \("):
        export_model(AdversarialClassifier().fit(X, CLASSES, row_costs=row_costs), tmp_path / "rule.onnx")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["rule.sql", "--dialect", "postgress"], "There is no SQL dialect 'postgress'"),
        (["rule.sql", "--from", " "], "The table needs a name"),
        (["rule.xlsx", "--dialect", "mysql"], "only for SQL"),
        (["rule.py", "--from", "leads"], "only for SQL"),
        (["rule.pmml"], "must end in .py, .sql, .xlsx or .onnx"),
    ],
)
def test_bad_flags(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in refusal("export", trained("scores", "three"), "--out", *words)
    assert not list(tmp_path.iterdir())


def test_without_the_extra_onnx_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "find_spec", lambda name: None)
    assert '[onnx]"' in refusal("export", trained("scores", "three"), "--out", tmp_path / "rule.onnx")
