import pytest

from csviz.common.files import bundled
from csviz.data.dataset import Source
from csviz.readers.costs.files import read_costs
from csviz.readers.costs.recognising import is_cost_file
from csviz.readers.costs.writing import write_costs
from csviz.readers.loading import dataset_from_text, load_dataset

SAMPLES = bundled("sample_data")


def test_the_sample_files_are_told_apart_whichever_data_is_open(tmp_path):
    data = load_dataset(Source(str(SAMPLES / "screening.csv")))
    write_costs(read_costs(SAMPLES / "screening_costs.csv", data)[0], tmp_path / "my_costs.xlsx")
    for path in [*SAMPLES.glob("*.csv"), tmp_path / "my_costs.xlsx", tmp_path / "absent.csv"]:
        assert is_cost_file(path, data) == path.stem.endswith("_costs"), path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",0,1\n0,0,5\n1,1,0\n", True),
        ("0 5\n1 0\n", True),
        ("predicted,actual,cost\n0,1,5\n1,0,1\n", True),
        (",0,1\n" + "".join(f"{at},{at / 3},{at % 2}\n" for at in range(30)), False),
        ("actual,0,1\nmisspelt,0,5\n1,1,0\n", True),
        ("actual,x,y\n" + "0,1.5,2\n1,2.5,3\n" * 2, False),
        ("actual,predicted,cost\n" + "0,1,5\n1,0,1\n" * 9, False),
        ("", False),
    ],
)
def test_data_that_looks_a_little_like_costs_is_still_data(tmp_path, text, expected):
    data = dataset_from_text("x,class\n" + "".join(f"{at / 7},{at % 2}\n" for at in range(20)))
    (tmp_path / "table.csv").write_text(text)
    assert is_cost_file(tmp_path / "table.csv", data) == expected
