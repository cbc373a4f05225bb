"""The templates' costs against sums done by hand, and what they guess and refuse."""

import numpy as np
import pandas as pd
import pytest

from csviz.common.errors import InputError
from csviz.readers.costs.files import costs_from_text
from csviz.readers.costs.templates import TEMPLATES
from csviz.readers.costs.writing import costs_as_text
from csviz.scripting.request import open_request

# At a stake of 1,000 and the example values, each action's cost for the other class and for the event.
EXPECTED = {
    "lending": {"approve": (-80, 550), "decline": (0, 0), "review": (12 - 56, 12 + 165)},
    "campaign": {"contact": (5, 5 - 800), "skip": (0, 0)},
    "screening": {"clear": (0, 1000), "refer": (400, 0), "second opinion": (60 + 80, 60 + 200)},
    "fraud": {"allow": (0, 900), "block": (25, 0), "review": (4 + 2.5, 4 + 90)},
    "maintenance": {"run": (0, 1000), "service": (1000, 1000), "inspect": (150 + 150, 150 + 150 + 850)},
}


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(1, 9000, 60).round(2) for name in ("age", "loan amount (€)")}
    path = tmp_path / "rows.csv"
    pd.DataFrame({**columns, "label": ["usual, mostly"] * 45 + ["rare"] * 15}).to_csv(path, index=False)
    return path


def opened(path, **options):
    document, notes = open_request({"data": path, **options})
    return document.experiment, " ".join(notes)


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("has_column", [True, False])
def test_a_template_gives_the_costs_worked_out_by_hand(table, name, has_column):
    column = "loan amount (€)" if has_column else ""
    assume = {} if has_column else {TEMPLATES[name].stake.name: 1000}
    experiment, _ = opened(table, template=f"{name},class=usual, mostly,column={column}", assume=assume)
    costs = experiment.costs
    order = [costs.classes.index("rare"), costs.classes.index("usual, mostly")]
    assert costs.actions == tuple(EXPECTED[name])
    np.testing.assert_allclose(costs.evaluate({column: 1000.0})[:, order], list(EXPECTED[name].values()))
    assert costs.gains == (name in ("lending", "campaign"))
    assert costs_from_text(costs_as_text(costs), experiment.data)[0] == costs


def test_every_guess_and_every_example_value_is_stated(table):
    experiment, notes = opened(table, template="lending", assume={"margin": "6%", "review_fee": 9})
    assert experiment.costs.columns == ("loan amount (€)",)
    assert "Took 'rare' as the class for a loan that is not repaid" in notes
    assert "from the column 'loan amount (€)'" in notes
    assert "only examples: loss=40%..70% and review_error=30%" in notes


def test_a_class_is_guessed_by_its_name_before_its_rarity(table):
    table.write_text(table.read_text().replace("rare", "not defaulted").replace('"usual, mostly"', "Defaulted"))
    assert "Took 'Defaulted' as the class" in opened(table, template="lending")[1]


def test_an_assumption_gives_way_to_a_column_of_its_name(table):
    table.write_text(table.read_text().replace("age", "Loss"))
    costs = opened(table, template="lending")[0].costs
    assert "assumed_loss" in costs.assumption_names
    assert costs.columns == ("loan amount (€)",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "loans"}, "no template 'loans'. The templates are 'lending'"),
        ({"template": "lending,class=bad"}, "no class 'bad'"),
        ({"template": "lending,column=label"}, "No column of numbers is called 'label'"),
        ({"template": "lending,amount=age"}, "expected NAME"),
        ({"template": "lending", "cost_lines": ["a"]}, "both give the costs"),
    ],
)
def test_a_faulty_request_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        opened(table, **options)
