"""An exported graph, run by ONNX Runtime, decides as `csviz predict` does."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from tests.export.samples import LIMIT, case


def run_graph(path, rows):
    """Return the outputs by name."""
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = {}
    for graph_input in session.get_inputs():
        column = rows[graph_input.name]
        if graph_input.type == "tensor(string)":
            inputs[graph_input.name] = column.fillna("").to_numpy(object)
        elif graph_input.name == "opened":
            inputs[graph_input.name] = (pd.to_datetime(column) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        else:
            inputs[graph_input.name] = column.to_numpy(float)
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize(
    "training",
    [
        ("scorecard", "fixed", *LIMIT),
        ("scorecard", "three"),
        ("tree", "by row", *LIMIT),
        ("scores", "fixed"),
        ("scores", "three"),
        ("logistic", "three"),
        ("gmm-baseline", "by row"),
        ("blend", "by row"),
        ("forest", "three"),
        ("adversarial", "three"),
        ("adversarial", "fixed", *LIMIT),
    ],
    ids=lambda training: " ".join(training[:2]),
)
def test_the_decisions_are_those_of_predict(training):
    trained = case(*training)
    outputs = run_graph(trained.exported(".onnx"), trained.rows)
    assert next(iter(outputs)) == "decision"
    assert outputs["decision"].tolist() == trained.decisions
    if trained.model.is_calibrated and not trained.model.plays_game:
        np.testing.assert_allclose(outputs["probabilities"], trained.model.predict_proba(trained.rows), atol=1e-10)
