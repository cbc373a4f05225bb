import pytest

from csviz.readers.loading import dataset_from_text


@pytest.mark.parametrize(("customers", "features"), [(200, ("x",)), (40, ("customer", "x"))])
def test_hundreds_of_rare_codes_are_taken_for_an_id(customers, features):
    rows = (f"K{row % customers},{row % 17 / 4},{'ab'[row % 3 == 0]}" for row in range(800))
    data = dataset_from_text("\n".join(["customer,x,class", *rows]))
    assert data.features == features
    assert any("'customer'" in note for note in data.notes) == (customers == 200)
