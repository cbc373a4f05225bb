"""The page to take home, driven in a real browser and checked against separate runs."""

import re

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from csviz import run_experiment
from tests.cli.calling import SAMPLES, refusal, succeeds
from tests.report.browser import chromium, on_a_phone

RECIPE = "overlapping,rows_per_class=80"
MARKUP = "</script><b onclick='x'>\"A\" & {{7*7}}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def shown(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, f".position:not([hidden]) {selector}")


def readout(browser, expected):
    element = browser.find_element(By.ID, "readout")
    WebDriverWait(browser, 20, poll_frequency=0.02).until(lambda _: expected in element.text)
    return element.text


def test_each_position_is_the_model_that_those_costs_train(browser, tmp_path):
    page = tmp_path / "page.html"
    succeeds("plot", "--generate", RECIPE, "--cell", "A", "B", "--animate", "cost", "--frames", 4, "--out", page)
    browser.get(page.as_uri())
    assert browser.find_element(By.ID, "caption").text.endswith("costs 1.")
    ActionChains(browser).send_keys(Keys.TAB, Keys.ARROW_RIGHT).perform()
    assert browser.switch_to.active_element.get_attribute("type") == "range"
    cost = float(re.search(r"costs ([\d.]+)\.$", browser.find_element(By.ID, "caption").text)[1])
    assert cost > 1

    lines = ["predicted \\ actual,A,B", f"A,0,{cost}", "B,1,0"]
    run = run_experiment(generate={"generator": "overlapping", "rows_per_class": 80}, cost_lines=lines)
    test = run.summary["test"]
    assert [int(cell.text) for cell in shown(browser, ".confusion td")] == np.ravel(test["confusion"]).tolist()
    assert shown(browser, ".confusion th")[0].text == "predicted \\ actual"
    assert float(shown(browser, ".amount")[0].text) == pytest.approx(test["mean_cost"], abs=6e-4)
    assert [image.get_property("naturalWidth") for image in shown(browser, "img")] == [640, 640]

    predictor, adversary = shown(browser, ".map")
    ActionChains(browser).move_to_element_with_offset(predictor, -60, 30).perform()
    text = readout(browser, "decides")
    shares_seen = set()
    for _ in range(12):
        point = [[float(value) for value in re.findall(r"x\d = (-?[\d.]+)", text)]]
        game = run.model.equilibrium(np.array(point))
        for player, strategy in (("predictor", game.predictor), ("adversary", game.adversary)):
            listed = dict(re.findall(r"([AB]) (\d\.\d\d)", re.search(f"{player}: ([^·]*)", text)[1]))
            assert [float(listed.get(name, 0)) for name in "AB"] == pytest.approx(strategy[0], abs=0.02)
            shares_seen.add(listed.get("A"))
        adversary.send_keys(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
        WebDriverWait(browser, 20, 0.02).until(lambda _, old=text: readout(browser, "decides") != old)
        text = readout(browser, "decides")
    assert len(shares_seen) >= 4  # the path crossed the band

    with on_a_phone(browser):
        assert browser.execute_script("return document.documentElement.scrollWidth") == 375
        assert shown(browser, ".map")[0].size["width"] > 250
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


def test_names_stay_text_and_a_files_rows_stay_out_unless_asked_for(browser, tmp_path):
    generator = np.random.default_rng(0)
    quoted = '"' + MARKUP.replace('"', '""') + '"'
    rows = [f"{generator.normal(n % 2):.3f},{generator.normal():.3f},{quoted if n % 2 else 'ok'}" for n in range(80)]
    data = tmp_path / "rows.csv"
    data.write_text("\n".join(["<i>x</i>,y,label", *rows]))
    page = tmp_path / "page.html"
    command = ("plot", data, "--model", "gmm-baseline", "--animate", "cost", "--frames", 2, "--out", page)
    succeeds(*command)
    browser.get(page.as_uri())
    assert MARKUP in [cell.text for cell in shown(browser, ".confusion th")]
    shown(browser, ".map")[0].send_keys(Keys.ARROW_UP)
    assert "<i>x</i> = " in readout(browser, MARKUP)
    assert browser.find_elements(By.CSS_SELECTOR, "b, .points") == []
    assert browser.get_log("browser") == []

    succeeds(*command, "--with-rows")
    browser.refresh()
    assert len(shown(browser, ".points")) == 2


def test_the_slider_can_move_an_assumption(tmp_path):
    page = tmp_path / "page.html"
    problem = (SAMPLES / "loans.csv", "--template", "lending,class=defaulted,column=amount", "--model", "logistic")
    command = ("plot", *problem, "--animate", "cost", "--frames", 3, "--out", page)
    succeeds(*command, "--slider", "margin")
    text = page.read_text("utf-8")
    assert re.findall('data-caption="margin is (.*?)."', text) == ["0%", "8%", "20%"]
    profits = [float(amount.replace(",", "")) for amount in re.findall(r'class="amount">([-\d.,]+)', text)]
    assert profits == sorted(set(profits))
    assert "no assumption called 'markup'" in refusal(*command, "--slider", "markup")
    assert "--animate cost" in refusal("plot", *problem, "--out", page)
