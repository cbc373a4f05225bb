"""Other people's estimators get the columns, labels and weights that they need. Their own answers are the oracle."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from csviz import CostMatrix, LeastCostClassifier, plot, run_experiment
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.readers.arrays import from_arrays
from csviz.scripting.own_model import with_estimator

COSTS = CostMatrix([[0, 1], [4, 0]], rows="actual", classes=["good", "bad"])
CATEGORIES = ["member", "store", "area"]


def customers(n_rows, seed):
    """Return columns of every type, each of which bears on the label, and the labels."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount due": generator.gamma(2, 50, n_rows).round(2),
            "member": generator.random(n_rows) < 0.5,
            "store": generator.choice([3, 10, 25, 100], n_rows),
            "area": generator.choice(["north", "south", "west"], n_rows),
            "customer_id": generator.permutation(n_rows),
        }
    )
    margin = 2 * frame.member + 2 * frame.store.isin([3, 25]) + (frame.area == "west") + frame["amount due"] / 100 - 3.3
    return frame, np.where(margin + generator.normal(0, 0.3, n_rows) > 0, "bad", "good")


def as_categoricals(frame):
    """The categories are not in sorted order, so that their codes cannot be guessed."""
    orders = {"store": [100, 3, 25, 10], "area": ["west", "north", "south"]}
    return frame.astype({name: pd.CategoricalDtype(order) for name, order in orders.items()})


def one_hot(*steps):
    encoder = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer((encoder, CATEGORIES), remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression())


def xgboost(**settings):
    return pytest.importorskip("xgboost").XGBClassifier(n_estimators=10, n_jobs=1, **settings)


MODELS = {
    "one-hot": (one_hot, pd.DataFrame),
    "imputed": (lambda: one_hot(SimpleImputer(strategy="most_frequent")), pd.DataFrame),
    "cast to text": (lambda: one_hot(FunctionTransformer(lambda frame: frame.astype(str))), pd.DataFrame),
    "search": (lambda: GridSearchCV(one_hot(), {"logisticregression__C": [1]}, cv=2), pd.DataFrame),
    "histogram": (lambda: HistGradientBoostingClassifier(max_iter=10), as_categoricals),
    "lightgbm": (lambda: LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1), as_categoricals),
    "xgboost": (lambda: xgboost(enable_categorical=True), as_categoricals),
}


@pytest.fixture(params=MODELS)
def trained(request):
    """Return a frozen model, new rows in its own form, their labels, and its probabilities for them."""
    build, in_form = MODELS[request.param]
    frame, labels = customers(400, 0)
    model = build().fit(in_form(frame), labels == "good" if request.param == "xgboost" else labels)
    new_rows, new_labels = customers(200, 1)
    frozen = LeastCostClassifier(FrozenEstimator(model), calibration=None)
    return frozen, in_form(new_rows), new_labels, model.predict_proba(in_form(new_rows))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_frozen_model_answers_on_a_file_as_it_does_on_its_own(trained, suffix, tmp_path):
    frozen, rows, labels, expected = trained
    table = rows.iloc[:, ::-1].assign(extra=1.5, outcome=labels)
    getattr(table, f"to_{suffix}")(path := tmp_path / f"rows.{suffix}", index=False)
    costs = ["actual,good,bad", "good,0,1", "bad,amount due,0"]
    model = run_experiment(path, model=frozen, cost_lines=costs, categorical=["store"]).model
    assert model.predict_proba(table) == pytest.approx(expected, abs=1e-6)


def test_a_frozen_model_answers_on_a_dataframe_as_it_does_on_its_own(trained):
    frozen, rows, labels, expected = trained
    table = rows.iloc[:, ::-1]
    experiment = with_estimator(Experiment.start(*from_arrays(table, labels, None)), frozen, table)
    assert run(experiment).model.predict_proba(table) == pytest.approx(expected, abs=1e-6)
    fitted = frozen.fit(table.astype({"store": str, "area": object}), labels)
    assert fitted.predict_proba(table) == pytest.approx(expected, abs=1e-6)


def test_a_plot_counts_the_models_own_decisions(trained):
    frozen, rows, labels, _ = trained
    model = frozen.fit(rows, labels)
    texts = {text.get_text() for text in plot(model, rows.iloc[:, ::-1], labels, view="confusion").axes[0].texts}
    counts = pd.crosstab(model.predict(rows), labels).to_numpy().ravel()
    assert all(any(text.split()[0] == str(count) for text in texts if text) for count in counts)


def test_new_rows_may_hold_categories_that_the_experiment_never_saw(trained, tmp_path, request):
    frozen, rows, labels, _ = trained
    rows.assign(outcome=labels)[rows.area != "west"].to_csv(path := tmp_path / "rows.csv", index=False)
    new_rows = rows.astype({"area": object})
    new_rows.loc[:9, "area"] = "abroad"
    expected = frozen.fit(rows, labels).predict_proba(new_rows)
    model = run_experiment(path, model=frozen).model
    if request.node.callspec.id == "cast to text":  # a step of the person's own hides the categories
        with pytest.raises(ValueError, match="a value that the experiment's data lacks"):
            model.predict_proba(new_rows)
    else:
        assert model.predict_proba(new_rows) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_dates_and_booleans_reach_a_persons_own_code_as_pandas_reads_them(suffix, tmp_path):
    frame, labels = customers(200, 0)
    frame["opened"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.customer_id, unit="D")
    getattr(frame.assign(outcome=labels), f"to_{suffix}")(path := tmp_path / f"rows.{suffix}", index=False)
    frame = getattr(pd, f"read_{suffix}")(path).drop(columns="outcome")

    def derived(rows):
        month = rows.opened.dt.month if suffix == "parquet" else rows.opened.str[5:7].astype(int)
        return np.column_stack([month, ~rows.member])

    pipeline = make_pipeline(FunctionTransformer(derived), LogisticRegression()).fit(frame, labels)
    frozen = LeastCostClassifier(FrozenEstimator(pipeline), calibration=None)
    confusion = run_experiment(path, model=frozen, test_fraction=0).summary["train"]["confusion"]
    assert confusion == pd.crosstab(pipeline.predict(frame), labels).to_numpy().tolist()


def test_columns_that_a_pipeline_drops_may_be_absent(tmp_path):
    frame, labels = customers(200, 0)
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), [1, 2])), LogisticRegression())
    expected = pipeline.fit(frame, labels).predict_proba(frame)
    frame[["store", "member"]].assign(outcome=labels).to_csv(path := tmp_path / "rows.csv", index=False)
    model = run_experiment(path, model=LeastCostClassifier(FrozenEstimator(pipeline), calibration=None)).model
    assert model.predict_proba(frame) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: frame.drop(columns="store"), "trained on the column 'store', which the data lacks"),
        (lambda frame: frame.assign(member=frame.member.map({True: "m", False: "x"})), "categories .* of 'member'"),
    ],
)
def test_a_table_that_a_frozen_model_would_misread_is_refused(change, cause, tmp_path):
    frame, labels = customers(200, 0)
    frozen = FrozenEstimator(one_hot().fit(frame, labels))
    change(frame).assign(outcome=labels).to_csv(path := tmp_path / "rows.csv", index=False)
    with pytest.raises(ValueError, match=cause):
        run_experiment(path, model=frozen)
    with pytest.raises(ValueError, match=cause):
        LeastCostClassifier(frozen).fit(change(frame), labels)


def test_a_model_trained_on_an_array_gets_numbers_by_position(tmp_path):
    frame, labels = customers(200, 0)
    frame = frame.drop(columns="area")
    model = GaussianNB().fit(frame.to_numpy(float), labels)
    frame.assign(outcome=labels).to_csv(path := tmp_path / "rows.csv", index=False)
    found = run_experiment(path, model=LeastCostClassifier(FrozenEstimator(model), calibration=None))
    assert found.model.predict_proba(frame) == pytest.approx(model.predict_proba(frame.to_numpy(float)))
    assert any("in that order" in note for note in found.notes)


@pytest.mark.parametrize("kind", [["object", "string"], "category"])
def test_a_pipeline_that_picks_columns_by_type_loses_none(kind, tmp_path):
    frame, labels = customers(200, 0)
    frame[["area", "amount due"]].assign(outcome=labels).to_csv(path := tmp_path / "rows.csv", index=False)
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include=kind)),
        (StandardScaler(), make_column_selector(dtype_include="number")),
    )
    fitted = run_experiment(path, model=make_pipeline(columns, LogisticRegression())).model.estimator.estimator_
    assert fitted[-1].n_features_in_ == 4


def two_columns(n_rows=200):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n_rows, 2))
    return X, np.where(X[:, 0] + generator.normal(0, 0.5, n_rows) > 0, "bad", "good"), generator.integers(1, 9, n_rows)


def test_xgboost_takes_text_labels():
    X, labels, _ = two_columns()
    expected = xgboost().fit(X, labels == "good").predict_proba(X)
    plain = LeastCostClassifier(xgboost(), COSTS, calibration=None).fit(X, labels)
    assert plain.predict_proba(X) == pytest.approx(expected)
    tuned = LeastCostClassifier(GridSearchCV(make_pipeline(StandardScaler(), xgboost()), {}, cv=2), COSTS)
    assert set(tuned.fit(X, labels).predict(X)) == {"good", "bad"}


@pytest.mark.parametrize("coded_as_one", ["bad", "good"])
def test_the_codes_of_a_frozen_model_are_matched_to_the_classes_or_refused(coded_as_one):
    X, labels, _ = two_columns()
    frozen = FrozenEstimator(LogisticRegression().fit(X, (labels == coded_as_one).astype(int)))
    assert np.mean(LeastCostClassifier(frozen).fit(X, labels).predict(X) == labels) > 0.8
    with pytest.raises(ValueError, match="do not show which is which"):
        LeastCostClassifier(frozen).fit(X, np.random.default_rng(0).permutation(labels))


WRAPPERS = {
    "plain": (lambda model: model, lambda fitted: fitted),
    "pipeline": (lambda model: make_pipeline(StandardScaler(), model), lambda fitted: fitted[-1]),
    "search": (lambda model: GridSearchCV(model, {}, cv=2), lambda fitted: fitted.best_estimator_),
    "search of a pipeline": (
        lambda model: GridSearchCV(make_pipeline(StandardScaler(), model), {}, cv=2),
        lambda fitted: fitted.best_estimator_[-1],
    ),
    "vote": (lambda model: VotingClassifier([("a", model)], voting="soft"), lambda fitted: fitted.estimators_[0]),
}


@pytest.mark.parametrize("routing", ["off", "on", "requested"])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_weights_reach_the_classifier(wrapper, routing):
    X, labels, weights = two_columns()
    wrap, unwrap = WRAPPERS[wrapper]
    with config_context(enable_metadata_routing=routing != "off"):
        inner = GaussianNB()
        if routing == "requested":
            inner.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        model = LeastCostClassifier(wrap(inner), COSTS).fit(X, labels, sample_weight=weights)
    assert unwrap(model.estimator_).class_count_.sum() == weights.sum()


@pytest.mark.parametrize("routing", [False, True])
def test_weights_pass_through_a_search_around_it(routing):
    X, labels, weights = two_columns()
    with config_context(enable_metadata_routing=routing):
        model = LeastCostClassifier(make_pipeline(StandardScaler(), GaussianNB()), COSTS)
        if routing:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"calibration": [None, "auto"]}, cv=2, error_score="raise")
        search.fit(X, labels, sample_weight=weights)
    assert search.best_estimator_.estimator_[-1].class_count_.sum() == weights.sum()


@pytest.mark.parametrize("least_weight", [1, 0])
def test_a_precomputed_kernel_gives_what_the_kernel_itself_gives(least_weight):
    X, labels, weights = two_columns()
    weights = weights - 1 + least_weight
    linear = LeastCostClassifier(SVC(kernel="linear"), COSTS)
    precomputed = LeastCostClassifier(SVC(kernel="precomputed"), COSTS)
    expected = linear.fit(X, labels, weights).predict_proba(-X[:20])
    assert precomputed.fit(X @ X.T, labels, weights).predict_proba(-X[:20] @ X.T) == pytest.approx(expected, abs=1e-4)
    scores = cross_val_score(precomputed, X @ X.T, labels, cv=2, error_score="raise")
    assert scores == pytest.approx(cross_val_score(linear, X, labels, cv=2))
