"""One small table, and ways to save it and to check what was read."""

import zipfile
from xml.sax.saxutils import escape

import numpy as np

HEADER = ["size", "price", "town", "verdict"]
SIZES = [1.5, -2.25, 3.0, 0.125, 7.75, 2.5, 4.0, -0.5, 6.25, 9.5]
PRICES = [1200.5, 950.0, 13400.25, 20.0, 1000000.0, 77.5, 5600.0, 310.75, 42.0, 8800.0]
TOWNS = ["Köln", "St John's", "Köln", "Orléans", "St John's", "Köln", "Orléans", "Köln", "St John's", "Orléans"]
VERDICTS = ["good", "bad", "good", "good", "bad", "bad", "good", "bad", "good", "good"]
ROWS = [list(row) for row in zip(SIZES, PRICES, TOWNS, VERDICTS, strict=True)]


def lines(separator=",", number=str, text=str, header=True):
    rows = [HEADER] * header + ROWS
    return [separator.join(text(cell) if isinstance(cell, str) else number(cell) for cell in row) for row in rows]


def joined(parts, end="\n"):
    return "".join(part + end for part in parts)


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def labels(dataset):
    return [dataset.classes[position] for position in dataset.y]


def texts(dataset, name):
    return [dataset.column(name).text(row) for row in range(len(dataset))]


def said(dataset_or_notes, *words):
    """Whether one note has all these words."""
    notes = getattr(dataset_or_notes, "notes", dataset_or_notes)
    return any(all(word in note for word in words) for note in notes)


def assert_is_the_table(dataset, named=True):
    assert len(dataset.features) == 3
    if named:
        assert [*dataset.features, dataset.label] == HEADER
    np.testing.assert_array_equal(dataset.X[:, :2], np.column_stack([SIZES, PRICES]))
    assert texts(dataset, dataset.features[2]) == TOWNS
    assert labels(dataset) == VERDICTS
    assert dataset.row_ids.tolist() == list(range(1, 11))


def workbook(path, **sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


def open_document(path, rows):
    def cell(value):
        kind = 'value-type="string"' if isinstance(value, str) else f'value-type="float" office:value="{value}"'
        return f"<table:table-cell office:{kind}><text:p>{escape(str(value))}</text:p></table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Data">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path
