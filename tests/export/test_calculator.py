"""The page, filled in within a real browser, against the model's own answers."""

import json

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from tests.export import cases
from tests.export.answers import NAMES, NASTY, assert_answers, case, nasty
from tests.export.browser import launched
from tests.export.test_readings import LINEAR
from tests.models.test_derived import with_codes

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
# It finds each field by its label and each level by its text, as a user would.
FILL_IN = """(rows) => rows.map((row) => {
  for (const label of document.querySelectorAll("label")) {
    const field = label.control, text = row[label.textContent.replace(/ [(]days[)]$/, "")];
    const option = field.options && ([...field.options].find((one) => one.text === text) ?? [...field.options].at(-1));
    field.value = text === "" ? "" : option ? option.value : field.type === "date" ? text.slice(0, 10) : text;
  }
  document.forms[0].dispatchEvent(new Event("input"));
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  return {
    numbers: all("#answer data, #decision data", (data) => Number(data.value)),
    classes: Object.fromEntries(all("#classes li", (item) => [item.firstChild.data, Number(item.lastChild.value)])),
    text: document.querySelector("[role=status]").innerText,
    warnings: all(".field .warning", (warning) => warning.textContent),
  };
})"""


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def fill_in(browser, tmp_path):
    def fill_in(model, X, **options):
        model.to_calculator(path := tmp_path / "page.html", **options)
        browser.open(path)
        rows = [{name: typed(cell) for name, cell in row.items()} for row in X.to_dict("records")]
        return browser.evaluate(f"({FILL_IN})({json.dumps(rows)})")

    return fill_in


def typed(cell):
    if pd.isna(cell):
        return ""
    if isinstance(cell, pd.Timestamp):
        return cell.strftime("%Y-%m-%dT%H:%M:%S")
    return str(cell / cases.DAY if isinstance(cell, pd.Timedelta) else cell)


def assert_agrees(model, X, shown):
    numbers = np.array([answer["numbers"] for answer in shown])
    if not len(model.classes):
        assert_answers(model, X, numbers[:, 0])
        return
    by_class = [[answer["classes"].get(str(label)) for label in model.classes] for answer in shown]
    probabilities = by_class if model.positive is None else numbers[:, 0]
    assert_answers(model, X, model.classes[numbers[:, -1].astype(int)].tolist(), probabilities)


@pytest.mark.parametrize("name", NAMES)
def test_every_outcome_and_family(name, fill_in):
    model, X = case(name)
    if "insured" in X:
        X = X.assign(insured=X.insured.map({0: False, 1: True}), seen=X.seen.dt.floor("D"))
    if "when" in X:
        X = X.assign(when=X.when.dt.tz_localize(None))[:100]
    assert_agrees(model, X, fill_in(model, X))


def test_the_default_blend_is_small_and_asks_for_nothing_else(fill_in, browser, tmp_path):
    X, value = cases.table(150)
    X = X[["age", "site", "trade", "dose"]]
    model = fb.tune(X, value > 0, effort="quick", n_threads=1).model
    assert_agrees(model, X[:5], fill_in(model, X[:5]))
    model.save(tmp_path / "model.npz")
    assert (tmp_path / "page.html").stat().st_size < 30_000 + (tmp_path / "model.npz").stat().st_size
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "page.html").as_uri()]


def test_names_levels_and_labels_stay_text_and_label_their_fields(fill_in, browser):
    model, X = nasty()
    browser.call(
        "Emulation.setDeviceMetricsOverride", width=320, height=600, deviceScaleFactor=1, mobile=True
    )
    assert_agrees(model, X, shown := fill_in(model, X, title=NASTY[5]))
    assert f"Decision: {model.predict(X)[0]}" in shown[0]["text"]
    assert browser.evaluate("[document.title, document.querySelector('b')]") == [NASTY[5], None]
    nodes = browser.call("Accessibility.getFullAXTree")["nodes"]
    assert [node["name"]["value"] for node in nodes if node["role"]["value"] == "combobox"] == NASTY
    assert browser.evaluate("document.documentElement.scrollWidth") == 320


def test_warnings(fill_in, browser):
    X = pd.DataFrame({"age": np.linspace(20, 100 / 1.5, 60), "ward": ["a", "b", "c"] * 20})
    model = fb.fit(X, X.age + X.index % 3, LINEAR)
    rows = pd.DataFrame({"age": [20, 66.6667, 67, 19, 30, None], "ward": [*"aaaa", "new", "a"]})
    shown = fill_in(model, rows)
    starts = [" ".join(warning.split(" ")[0] for warning in answer["warnings"]).strip() for answer in shown]
    assert starts == ["", "", "Beyond", "Beyond", "Training", "Never"]
    assert ["far off" in answer["text"] for answer in shown] == [False, False, True, True, True, False]
    assert "Training range: 20 to 66.6667" in browser.evaluate("document.body.innerText")
    browser.evaluate("document.querySelector('#typical').click()")
    assert float(browser.evaluate("document.querySelector('input').value")) == pytest.approx(
        X.age.median(), abs=1
    )


def test_a_special_code_is_within_range(fill_in):
    X, y, _ = with_codes(600)
    model, rows = fb.fit(X, y, LINEAR), X[(X.select_dtypes("number") == -8).any(axis=1)][:3]
    assert_agrees(model, X[:40], fill_in(model, X[:40]))
    assert ["".join(answer["warnings"]) for answer in fill_in(model, rows)] == [""] * 3


def test_a_row_that_predict_refuses_gets_no_answer(fill_in):
    model, X = case("count")
    shown = fill_in(model, X[3:6].assign(years=[1, -1, None]))
    assert [len(answer["numbers"]) for answer in shown] == [1, 0, 0]
    assert "the exposure is missing or negative" in shown[1]["text"]


def test_a_risk_names_its_event_and_is_not_called_low(fill_in, browser):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"age": generator.normal(60, 9, 900)})
    years = pd.Series(generator.exponential(8 * np.exp((60 - X.age) / 10)))
    ends = generator.choice(["censored", "relapse", "death"], 900, p=[0.2, 0.6, 0.2])
    model = fb.fit(X[:500], fb.Surv(years[:500], ends[:500]), LINEAR, horizon=5, positive="relapse")
    young, old = (answer["text"] for answer in fill_in(model, pd.DataFrame({"age": [40, 80]})))
    assert "Risk of “relapse” by time 5, allowing for competing events" in young
    assert ["Decision: not flagged" in young, "Decision: flagged" in old] == [True, True]
    assert "recalibrated" not in browser.evaluate("document.body.innerText")

    moved = model.recalibrate(X[500:], fb.Surv(years[500:], ends[500:]))
    assert_agrees(moved, X[:5], fill_in(moved, X[:5]))
    assert "recalibrated to a new population, on 400 rows" in browser.evaluate("document.body.innerText")


def test_the_command(cli, tmp_path):
    case("costs")[0].save(saved := tmp_path / "model.npz")
    assert cli("export", saved, "--calculator", tmp_path / "a.html", "--title", "Risk")[0] == 0
    fb.load(saved).to_calculator(tmp_path / "b.html", title="Risk")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
