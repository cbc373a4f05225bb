import base64
import shlex
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from jinja2 import UndefinedError

from csviz.common.text import format_number
from csviz.data.splits import Split
from csviz.experiment.run import run
from csviz.figures.scene import Scene
from csviz.report.rendering import write_page
from csviz.report.result_report import write_report
from tests.cli.calling import SAMPLES, facts
from tests.storage.samples import HOSTILE, rich_experiment, shop


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_is_whole_and_its_command_remakes_it(tmp_path):
    words = (SAMPLES / "screening.csv", "--costs", SAMPLES / "screening_costs.csv", "--seed", "3")
    said = facts("report", *words, "--out", tmp_path / "a.html")
    page = Page(tmp_path / "a.html")
    text = "".join(page.texts)
    assert f"the model costs {format_number(said['test']['mean_cost'])} a row" in text
    assert "Predicting at risk when it is really healthy costs 1." in text
    assert text.count("predicted \\ actual") == 4 and "Cost-blind model" in text
    pictures = [base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")) for source in page.sources]
    assert [ElementTree.fromstring(picture).tag[-3:] for picture in pictures] == ["svg"] * 3
    first = facts("explain", *words)["columns"][0]
    assert (
        text.index(f"It leans most on {first['name']!r}") < text.index("Where it fails") < text.index("What it saves")
    )
    (command,) = (text for text in page.texts if text.startswith("csviz train"))
    assert facts(*shlex.split(command)[1:])["test"] == said["test"]


def test_names_stay_text_and_a_missing_command_is_explained(tmp_path):
    markup = [f"{HOSTILE[1]}{number}" for number in range(7)]
    data = replace(shop(classes=markup[:3], names=markup[3:6]), name=markup[6], label=HOSTILE[1], notes=HOSTILE)
    experiment = replace(rich_experiment("gmm-baseline", data), split=Split(test_fraction=0), class_shares=(1, 2, 3))
    experiment = replace(experiment, costs=replace(experiment.costs, unit="<script>"))
    write_report(Scene(run(experiment)), tmp_path / "a.html")
    page = Page(tmp_path / "a.html")
    text = "".join(page.texts)
    assert "script" not in page.tags and all(name in text for name in markup)
    assert "Training rows flatter" in text and "Save the experiment first" in text


def test_a_template_that_lacks_a_value_fails_and_writes_nothing(tmp_path):
    with pytest.raises(UndefinedError):
        write_page("scoring.html", tmp_path / "a.html", name="new.csv")
    assert not list(tmp_path.iterdir())
