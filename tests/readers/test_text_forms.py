"""Delimited text as people save it gives the clean table, or a message that says where the trouble is."""

import codecs
import csv
import io
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csviz.common.errors import InputError
from csviz.readers.loading import dataset_from_text, read_data
from tests.readers.tables import HEADER, assert_is_the_table, joined, labels, lines, said, saved, texts

CLEAN = joined(lines())


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


def quoted(cell):
    return f'"{cell}"'


SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": joined(lines(";")),
    "tabs": joined(lines("\t")),
    "pipes": joined(lines("|")),
    "runs of spaces": joined("  " + line for line in lines("   ", text=quoted)),
    "spaces after commas": joined(lines(", ")),
    "spaces before quotes": joined(lines(", ", text=quoted)),
    "spaces after quotes": joined(lines(" ,", text=quoted)),
    "everything quoted": joined(lines(number=quoted, text=quoted)),
    "decimal commas": joined(lines(";", lambda n: swapped(str(n)))),
    "decimal commas and tabs": joined(lines("\t", lambda n: swapped(str(n)))),
    "quoted decimal commas": joined(lines(",", lambda n: quoted(swapped(str(n))))),
    "thousands commas": joined(lines(",", lambda n: quoted(f"{n:,}"))),
    "thousands points": joined(lines(";", lambda n: swapped(f"{n:,}"))),
    "thousands spaces": joined(lines(";", lambda n: f"{n:,}".replace(",", "\u202f").replace(".", ","))),
    "thousands apostrophes": joined(lines(";", lambda n: f"{n:,}".replace(",", "'"))),
    "dollars": joined(lines(",", lambda n: quoted(f"{'-' * (n < 0)}${abs(n):,}"))),
    "euros after": joined(lines(";", lambda n: swapped(f"{n:,} €"))),
    "percent": joined(lines(",", lambda n: f"{100 * n}%")),
    "accountants' brackets": joined(lines(",", lambda n: f"({-n})" if n < 0 else str(n))),
    "minus last": joined(lines(",", lambda n: f"{-n}-" if n < 0 else str(n))),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponents": joined(lines(",", lambda n: f"{n:.8E}")),
    "UTF-8 mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "UTF-16": joined(lines("\t"), "\r\n").encode("utf-16"),
    "UTF-16 big-endian, no mark": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "CRLF": joined(lines(), "\r\n"),
    "CR": joined(lines(), "\r"),
    "CRCRLF": joined(lines(), "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "sep line": "sep=;\n" + joined(lines(";")),
    "title": "Quarterly figures, final\n\n" + CLEAN,
    "padded title": "Quarterly figures,,,\n,,,\n" + CLEAN,
    "details": "Exported,today,,\nRows,10,,\n" + CLEAN,
    "comments": '# from the "lab, 3, 4, 5\n% second\n' + CLEAN,
    "comment among rows": CLEAN.replace("\n3.0", "\n# checked, twice\n3.0"),
    "commented header": "# " + CLEAN,
    "group names": "measured,,where,result\n" + CLEAN,
    "units": CLEAN.replace("verdict\n", "verdict\n(m),(EUR),(name),\n"),
    "bare units": CLEAN.replace("verdict\n", "verdict\n-,$,,\n"),
    "a unit for every column": CLEAN.replace("verdict\n", "verdict\nm,EUR,name,text\n"),
    "blank rows": CLEAN.replace("\n3.0", "\n\n  \n,,,\n3.0") + "\n,,,\n,,,\n",
    "trailing empty columns": joined(line + ",," for line in lines()),
    "trailing separator on rows only": joined([lines()[0], *(line + "," for line in lines(header=False))]),
    "trailing separator on the header only": CLEAN.replace("verdict", "verdict,"),
    "leading empty column": joined("," + line for line in lines()),
    "repeated header": CLEAN.replace("\n3.0", f"\n{lines()[0]}\n3.0"),
    "footer": CLEAN + "\nSource: our own survey\n",
    "totals": CLEAN + "31.875,1030401,,\n",
    "Markdown": joined(["```", f"| {lines(' | ')[0]} |", "|---|--:|---|---|"])
    + joined([*(f"| {line} |" for line in lines(" | ", header=False)), "```"]),
    "case and spaces": CLEAN.replace("good", " Good ", 1).replace("bad", "BAD", 1),
    "a full stop and colour codes": CLEAN.replace("good", "good.", 1).replace("bad", "\x1b[31mbad\x1b[0m", 1),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_reads_as_the_clean_table(tmp_path, form):
    assert_is_the_table(read_data(saved(tmp_path, SAME_TABLE[form])))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_header(separator):
    data = dataset_from_text(joined(lines(separator, header=False)))
    assert_is_the_table(data, named=False)
    assert data.label == "column 4"
    assert said(data, "no header")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łódź", "Kraków", "Białystok", "Częstochowa"]),
        ("cp1250", ["Plzeň", "Přerov", "České Budějovice", "Žďár"]),
        ("gbk", ["北京", "上海", "广州", "深圳"]),
        ("mac_roman", ["Orléans", "Besançon", "Nîmes", "Créteil"]),
        ("cp1251", ["Москва", "Новосибирск", "Екатеринбург", "Казань"]),
        ("cp1252", ["São Paulo", "Besançon", "Zürich", "Tromsø"]),
        ("cp932", ["とうきょう", "おおさか", "さっぽろ", "名古屋市"]),
    ],
)
def test_windows_code_pages(tmp_path, encoding, names):
    text = "x,town\n" + joined(f"{row}.5,{name}" for row, name in enumerate(names * 5))
    data = read_data(saved(tmp_path, text.encode(encoding)))
    assert labels(data) == names * 5
    assert said(data, "not UTF-8")


def test_utf_16_can_be_named_without_its_byte_order_if_the_file_marks_it(tmp_path):
    assert_is_the_table(read_data(saved(tmp_path, CLEAN.encode("utf-16")), encoding="UTF16"))
    with pytest.raises(InputError, match="utf-16-le or utf-16-be"):
        read_data(saved(tmp_path, CLEAN.encode("utf-16-be")), encoding="UTF16")


def test_the_note_on_a_guessed_encoding_quotes_a_word_as_it_was_read(tmp_path):
    data = read_data(saved(tmp_path, ("x,label\n" + "1.5,léger\n2.5,sévère\n" * 5).encode("cp1252")))
    assert said(data, "not UTF-8", repr(data.classes[1]))


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Besançon"), ("cp1250", "Łódź"), ("utf-8", "Łódź")])
def test_a_first_accent_after_megabytes_of_digits(tmp_path, encoding, name):
    text = "x,label\n" + "0.12345678901234567890123456789,York\n" * 130_000 + f"2.5,{name}\n"
    assert set(read_data(saved(tmp_path, text.encode(encoding))).classes) == {"York", name}


def test_characters_that_the_given_encoding_lacks_get_a_note(tmp_path):
    assert said(read_data(saved(tmp_path, CLEAN.encode("cp1252")), encoding="utf-8"), "not valid utf-8")


def test_an_accent_far_into_the_file_still_sets_the_encoding(tmp_path):
    text = "x,label\n" + "1.5,tea\n" * 20_000 + "2.5,café\n"
    assert read_data(saved(tmp_path, text.encode("cp1252"))).classes == ("café", "tea")


@pytest.mark.parametrize("mark", ["", "NA", "N/A", "n/a", "?", "#DIV/0!", "#N/A", "NaN", "null", "-", " "])
def test_marks_for_missing_numbers(mark):
    data = dataset_from_text(CLEAN.replace("-2.25", mark))
    assert np.isnan(data.X).nonzero() == ([1], [0])
    assert said(data, "1 missing cell", "'size'")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a;b;label\n1,250;2,5;x\n3,500;1,25;y\n", 1.25),
        ("a;b;label\n1.250;2,5;x\n3.500;1,25;y\n", 1250),
        ('a,b,label\n"1,250",2.5,x\n"3,500",1,y\n', 1250),
        ("a,b,label\n1.250,2,x\n3.500,1,y\n", 1.25),
    ],
)
def test_other_columns_settle_a_number_that_reads_both_ways(text, first):
    assert dataset_from_text(text).X[0, 0] == first


@pytest.mark.parametrize(
    ("cell", "value"), [("$8,050", 8050), ("8.050 €", 8050), ("1,759 €", 1.759), ("$3.459", 3.459)]
)
def test_the_place_of_the_currency_settles_a_number_that_reads_both_ways(cell, value):
    text = f"a;label\n{cell};x\n{cell.replace('5', '6')};y\n"
    assert dataset_from_text(text).X[0, 0] == value


def test_a_number_that_nothing_settles_is_told_and_can_be_overruled(tmp_path):
    path = saved(tmp_path, "a;label\n1,250;x\n3,500;y\n")
    assert said(read_data(path), "1,250", "decimal mark")
    assert read_data(path).X[0, 0] == 1.25
    assert read_data(path, decimal=".").X[0, 0] == 1250


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("2019,2020,2021,class\n5,3,1,a\n2,8,4,b\n1,1,1,a\n7,2,2,b\n", ("2019", "2020", "2021")),
        ("0,1,2\n5.5,3,1\n2.5,8,0\n1.5,1,1\n", ("0", "1")),
        ("x,x,,label\n1,2,3,a\n4,5,6,b\n", ("x", "x (2)", "column 3")),
        ("x,x,x (2),label\n1,2,3,a\n4,5,6,b\n", ("x", "x (3)", "x (2)")),
        ("colour,shape,label\n" + "red,round,a\nblue,flat,b\n" * 3, ("colour", "shape")),
        ("red,round,a\nblue,flat,b\n" * 3, ("column 1", "column 2")),
        ("x,label\noops,a\n1,b\n2,a\n3,b\n", ("x",)),
        ("Year,2024\nlabel,x\n" + "a,1\nb,2\n" * 3, ("x",)),
        ("?,2,a\n3,4,b\n5,6,a\n7,8,b\n", ("column 1", "column 2")),
        ('"size\n(m)",label\n1,a\n2,b\n', ("size (m)",)),
    ],
)
def test_headers(text, names):
    assert dataset_from_text(text).features == names


@pytest.mark.parametrize(
    "text",
    [
        "# made by the lab on a Monday\n0.5 red yes\n1.5 red no\n2.5 blue yes\n3.5 red no\n",
        '"0,5" "red" "yes"\n"1,5" "red" "no"\n"2,5" "blue" "yes"\n"3,5" "red" "no"\n',
        "0,5  red  yes\n1,5  red  no\n2,5  blue  yes\n3,5  red  no\n",
    ],
)
def test_spaced_rows_with_no_header(text):
    data = dataset_from_text(text)
    assert (data.column("column 1").values.tolist(), labels(data)) == ([0.5, 1.5, 2.5, 3.5], ["yes", "no"] * 2)


def test_spaces_in_a_title_do_not_outvote_tabs():
    data = dataset_from_text("Sales in 2024\n" + "1,5 €\tNew York\tyes\n2,5 €\tSan Diego\tno\n" * 3)
    assert data.column("column 2").categories == ("New York", "San Diego")


def test_a_first_row_without_its_numbers_is_not_a_title():
    assert len(dataset_from_text(",red,,yes\n" + "0.5,red,7,no\n1.5,blue,8,yes\n" * 3)) == 7


def test_quotes_and_apostrophes_in_names():
    names = ['5" disc', "O'Neil, Pat", "two\nlines", "'tis"]
    stream = io.StringIO()
    csv.writer(stream).writerows([["x", "label"], *enumerate(names * 2)])
    assert labels(dataset_from_text(stream.getvalue())) == names * 2
    assert labels(dataset_from_text('x,label\n1,5" disc\n2,O\'Neil\n3,7" disc\n')) == ['5" disc', "O'Neil", '7" disc']
    assert labels(dataset_from_text("x,label\n1,'a, b'\n2,c\n")) == ["a, b", "c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("950.0", "9,50"), r"line 3 has 5 cells.*'bad' is in column 5.*quotes"),
        (CLEAN.replace("Orléans", '"Orléans', 1), r"line 5, column 3.*not closed"),
        ("a b label\n1 2 x\n3 y\n5 6 x\n7 8 y\n9 1 x\n", r"line 3 has 2 cells.*Write \?"),
        ("", "is empty"),
        (lines()[0], "no rows"),
        ("only\n1\n2\n", "1 column"),
        ('{"rows": [1, 2]}', "JSON"),
    ],
)
def test_refusals_name_the_place_and_the_way_out(text, message):
    with pytest.raises(InputError, match=message):
        dataset_from_text(text)


def test_nothing_is_left_out_without_a_word():
    data = dataset_from_text("Title\n" + CLEAN + "1,2,Köln,\n3,4\n")
    assert_is_the_table(data)
    assert said(data, "1 line of titles", "line 1")
    assert said(data, "2 rows with no label", "line 13")
    assert said(data, "absent", "line 14")


def test_a_very_long_run_of_one_character_does_not_hang():
    for character in "-= 1.'":
        assert len(dataset_from_text(f"x,class\n{character * 100_000}z,a\n2,b\n3,a\n")) == 3


def test_settings_overrule_the_guesses(tmp_path):
    path = saved(tmp_path, ("1:2:3:4\n" + joined(lines(":"))).encode("mac_roman"))
    assert_is_the_table(read_data(path, separator=":", header_row=2, encoding="mac_roman"))
    assert texts(read_data(saved(tmp_path, CLEAN), header_row=0, label=4), "column 3")[0] == HEADER[2]


@given(
    rows=st.lists(
        st.tuples(
            st.floats(-1e50, 1e50), st.integers(-999, 999), st.sampled_from(["a b", "c,d", "e;f", 'g"h', "i|j", "é"])
        ),
        min_size=3,
        max_size=12,
    ),
    separator=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_reads_whatever_the_csv_module_writes(rows, separator, end, quoting):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=end, quoting=quoting).writerows([("u", "v", "class"), *rows])
    data = dataset_from_text(stream.getvalue())
    assert data.X.tolist() == [list(row[:2]) for row in rows]
    assert labels(data) == [row[2] for row in rows]
