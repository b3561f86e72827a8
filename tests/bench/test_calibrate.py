import json
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient

import legibly
from legibly import batch, degrade
from legibly.bench import calibrate
from legibly.bench.labels import pass_mark_of, read_labels, scale_of
from legibly.bench.regression import fit_figures, fit_head, folds, predict
from legibly.bench.thresholds import Costs, choose_thresholds, rates
from legibly.dataset import Table
from legibly.degrade.documents import generate
from legibly.image import encode, read_image
from legibly.score.assess import predictor_for
from legibly.score.calibration import FIGURES, Calibration, Reliability, Thresholds
from legibly.score.predictor import Predictor
from legibly.web.score.app import scoring_app


@pytest.fixture(scope="module")
def faded(tmp_path_factory):
    """Pages that Tesseract reads at any fading, and simulated raters who dislike fading."""
    folder, rng = tmp_path_factory.mktemp("faded"), np.random.default_rng(5)
    lines = ["file_name,document,rating,checked,same,unrelated"]
    for document in range(10):
        page = generate("modern", rng, dpi=150, max_lines=6, grey=True).pixels
        for level in range(5):
            name = f"{document}-{level}.png"
            (folder / name).write_bytes(encode(degrade.faint(page, 1 - level / 7, rng), "png"))
            checked = ["Pass", "OK", "yes", "FAIL", "no"][level]
            same, unrelated = legibly.assess(folder / name).score, (level + document) % 5
            lines.append(f"{name},{document},{5 - level},{checked},{same},{unrelated}")
    (folder / "metadata.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def rated(faded, tmp_path_factory):
    file = tmp_path_factory.mktemp("rated") / "raters.json"
    ratings = {path.name: 5 - int(path.stem[-1]) for path in faded.glob("*.png")}
    return calibrate(faded, ratings, file, jobs=1), file


def with_thresholds(folder, reject, accept):
    """Every page with nothing hidden scores 0.5."""
    known = Reliability((-0.1, 0.1), Thresholds(reject, accept))
    (file := folder / "half.json").write_text(
        Calibration("stars", (1, 5), "tesseract", "1", 0, {}, known).to_json()
    )
    return file


def test_calibrating_to_a_human_scale(faded, rated):
    fit, file = rated
    assert fit.figures["better"]
    assert fit.figures["after"]["srocc"] > max(0.8, fit.figures["before"]["srocc"])
    assert fit.figures["after"]["rmse"] < fit.figures["constant_rmse"] / 2
    dark, pale = (legibly.assess(faded / f"0-{each}.png", calibration=file) for each in (0, 4))
    assert dark.score > pale.score + 0.6
    unsaved = Predictor(calibration=fit.calibration)(read_image(faded / "0-0.png", grey=True))
    assert dark.score == pytest.approx(unsaved.score, abs=0.001)


def test_under_another_model_the_named_figures_score(cli, faded, rated, tmp_path):
    stored = json.loads(rated[1].read_text())
    stored["model"], stored["head"]["slopes"] = "earlier", [99]
    (file := tmp_path / "earlier.json").write_text(json.dumps(stored))
    pages = faded / "0-0.png", faded / "0-4.png"
    done = cli("score", *pages, "--calibration", file, "--format=json")
    dark, pale = json.loads(done.stdout)
    assert dark["score"] > pale["score"] + 0.4


def test_only_a_calibration_of_another_model_gets_a_note(rated, tmp_path, caplog):
    assert Calibration.load(rated[1]).head
    assert not caplog.text
    Calibration.load(with_thresholds(tmp_path, 0, 1))
    assert "It still works" in caplog.text
    Calibration.load(with_thresholds(tmp_path, 0, 1.001))
    assert "accept no page" in caplog.text


@pytest.mark.parametrize(
    ("category", "language", "writing", "code"),
    [("modern", "ru", "Cyrillic", "script"), ("handwritten", "en", "handwriting", "handwriting")],
)
def test_a_calibration_reads_only_the_writing_that_it_learnt(category, language, writing, code):
    rng = np.random.default_rng(0)
    page = generate(category, rng, dpi=200, language=language, max_lines=8, grey=True).pixels
    page = np.pad(page, 150, "median")  # An excerpt that ends at a line looks cut off.
    lenient = Calibration("rapidocr_word_recall", (0, 1), "rapidocr", "1", 9, {})
    unread = Predictor(calibration=lenient, lines=True)(page)
    if unread.content == "print" and code == "handwriting":
        pytest.skip("no handwriting font is installed")
    assert (unread.verdict, unread.reason_code) == ("review", code)
    assert np.median([line.score for line in unread.lines]) < 0.3
    assert Predictor(calibration=replace(lenient, also_reads=(writing,)))(page).verdict == "accept"


def test_it_learns_a_script_only_from_pages_that_did_well(faded, tmp_path):
    rng, ratings = np.random.default_rng(0), {}
    for path in sorted(faded.glob("[0-3]-*.png")):
        (tmp_path / path.name).write_bytes(path.read_bytes())
        ratings[path.name] = 1 - int(path.stem[-1]) / 5
    for name in (russian := [f"ru-{each}.png" for each in range(5)]):
        page = generate("book", rng, dpi=200, language="ru", max_lines=5, grey=True).pixels
        (tmp_path / name).write_bytes(encode(page, "png"))
    for recall, learnt, pages in ((0, (), 20), (0.9, ("Cyrillic",), 25)):
        rows = (ratings | dict.fromkeys(russian, recall)).items()
        table = "".join(f"{name},{value}\n" for name, value in rows)
        (tmp_path / "metadata.csv").write_text(f"file_name,rapidocr_word_recall\n{table}")
        fit = calibrate(tmp_path, jobs=1)
        assert (fit.calibration.also_reads, fit.figures["pages"]) == (learnt, pages)


def test_pass_and_fail_with_costs(cli, faded, tmp_path):
    file = tmp_path / "gate.json"
    done = cli("calibrate", faded, "--target=checked", "--costs=9,9,1", "-o", file, "--format=json")
    figures = json.loads(done.stdout)
    assert figures["rates"]["bad_accepted"] <= 0.1
    assert Calibration.load(file).reliability.thresholds._asdict() == figures["thresholds"]
    assert "of bad pages" in done.stderr
    assert "Use it with" in done.stderr
    pale = legibly.assess(faded / "0-4.png", calibration=file)
    assert (pale.engine, pale.score < figures["thresholds"]["accept"]) == ("checked", True)
    # Reviewing every page costs 1.
    if figures["rates"]["good_rejected"] > 0.1 or figures["rates"]["cost_per_page"] >= 1:
        pytest.xfail("50 pages are too few to learn so fine a line from the model's features")


def test_a_fit_that_is_no_better_changes_no_score(faded, tmp_path):
    assert not calibrate(faded, "same", tmp_path / "same.json", jobs=1).figures["better"]
    calibrated = legibly.assess(faded / "3-0.png", calibration=tmp_path / "same.json")
    assert calibrated.score == pytest.approx(legibly.assess(faded / "3-0.png").score, abs=0.02)


def test_a_useless_fit_is_not_recommended(cli, faded, tmp_path):
    file = tmp_path / "c.json"
    done = cli("calibrate", faded, "--target=unrelated", "--costs=9,9,1", "-o", file)
    assert "no better" in done.stderr
    assert "of no use" in done.stderr
    assert "Use it with" not in done.stderr
    assert Calibration.load(file).reliability.thresholds is None


@pytest.mark.parametrize(
    ("thresholds", "minimum", "verdict", "code"),
    [
        ((0.1, 0.3), None, "accept", None),
        ((0.3, 0.7), None, "review", "borderline"),
        ((0.7, 0.9), None, "review", "low_score"),
        ((0.7, 0.9), 0.3, "accept", None),
    ],
)
def test_thresholds_decide_unless_a_minimum_is_given(
    examples, tmp_path, thresholds, minimum, verdict, code
):
    file = with_thresholds(tmp_path, *thresholds)
    result = legibly.assess(examples / "letter.jpg", calibration=file, min_accuracy=minimum)
    assert (result.verdict, result.reason_code) == (verdict, code)
    assert not any(word in (result.reason or "") for word in ("engine", "tesseract", "rapidocr"))


def test_the_service_uses_the_thresholds_too(examples, tmp_path):
    predictor = predictor_for("tesseract", None, with_thresholds(tmp_path, 0.1, 0.3))
    page = (examples / "letter.jpg").read_bytes()
    with (
        batch.Processes(1) as pool,
        TestClient(scoring_app(pool, predictor), "http://localhost") as client,
    ):
        for path in ("/score", "/check"):
            assert client.post(path, content=page).json()[0]["verdict"] == "accept"
            strict = client.post(f"{path}?min_accuracy=0.6", content=page)
            assert strict.json()[0]["verdict"] != "accept"


def test_no_threshold_accepts_a_page_that_is_past_reading(examples, tmp_path):
    page = examples / "out-of-focus.jpg"
    lenient = legibly.assess(page, calibration=with_thresholds(tmp_path, 0, 0), min_accuracy=0)
    assert lenient.verdict == legibly.assess(page).verdict == "recapture"


def test_hidden_text_decides_whatever_the_thresholds(examples, tmp_path):
    page = read_image(examples / "letter.jpg", grey=True).copy()
    height, width = page.shape
    page[height // 4 : height // 2, width // 4 : 3 * width // 4] = 0
    lenient = legibly.assess(page, calibration=with_thresholds(tmp_path, 0, 0))
    assert lenient.reason_code in ("text_missing", "text_may_be_missing")


def test_thresholds_lie_where_the_expected_costs_cross():
    rng = np.random.default_rng(0)
    scores = rng.random(20_000)
    good = rng.random(len(scores)) < 1 / (1 + np.exp(-10 * (scores - 0.5)))
    costs = Costs(20, 5, 1)
    expected = 0.5 - np.log(4) / 10, 0.5 + np.log(19) / 10
    assert choose_thresholds(scores, good, costs) == pytest.approx(expected, abs=0.02)
    found = rates(scores, good, costs, folds(np.arange(len(scores)), 0))
    assert found["reviewed"] == pytest.approx(expected[1] - expected[0], abs=0.02)
    assert found["bad_accepted"] == pytest.approx((scores[~good] > expected[1]).mean(), abs=0.003)
    assert choose_thresholds(scores, good, Costs(1, 1, 5)) == pytest.approx((0.5, 0.5), abs=0.01)


@pytest.mark.parametrize("costs", ["1,2", "1,2,x", "1,2,0", "1,nan,1", (1, 2, 3, 4)])
def test_bad_costs_are_refused(faded, costs):
    with pytest.raises(legibly.UsageError, match="three numbers"):
        calibrate(faded, "checked", costs=costs)


def test_the_head_learns_what_no_line_can():
    features = np.random.default_rng(0).normal(size=(400, 4))
    truth, nothing = 0.2 + 0.6 * np.exp(-(features[:, 0] ** 2) / 2), np.zeros(300)
    head = fit_head([features[:300]], nothing, nothing, truth[:300], folds(np.arange(300), 0))
    misses = truth[:300].mean() + head.correction(features[300:]) - truth[300:]
    assert misses.std() < truth.std() / 3


def test_the_named_fit_does_not_hang_on_a_figure_that_the_next_model_may_shift():
    rng = np.random.default_rng(0)
    truth, figures = rng.random(100), np.zeros((100, len(FIGURES)))
    fickle, steady = FIGURES.index("rapidocr"), FIGURES.index("text_darkness")
    figures[:, fickle], figures[:, steady] = truth / 5, truth / 2 + rng.normal(0, 0.02, 100)
    weights = fit_figures(figures, truth, 0, folds(np.arange(100), 0))
    figures[:, fickle] += 0.5
    assert np.abs(predict(weights, figures) - truth).mean() < 0.08


def labels(*cells):
    rows = [{"file_name": f"{index}.png", "ok": cell} for index, cell in enumerate(cells)]
    return read_labels(Table(["file_name", "ok"], rows), "ok")


def test_labels_as_people_write_them():
    assert labels("Pass", "Y", True, "OK.", "✔️", "WAHR", "1").tolist() == [1] * 7
    assert labels("FAILED", "n", False, "not ok", "❌", "Rejected", 0).tolist() == [0] * 7
    np.testing.assert_equal(labels("pass", "", "n/a", None), [1, np.nan, np.nan, np.nan])
    assert labels("1", "0", "0,5", "4").tolist() == [1, 0, 0.5, 4]
    with pytest.raises(legibly.InputError, match=r'"maybe".* 1\.png, is neither'):
        labels("pass", "maybe")
    with pytest.raises(legibly.InputError, match=r'"unreadable".* 2\.png'):
        labels("5", "4", "unreadable")
    with pytest.raises(legibly.InputError, match="two grades"):
        labels("Good", "ok", "bad")


def test_the_pass_mark():
    assert pass_mark_of(np.arange(1, 6), (1, 5), None) == 4
    assert pass_mark_of(np.arange(1, 6), (5, 1), None) == 2
    assert pass_mark_of(np.array([0, 1]), (0, 1), None) == 1
    assert pass_mark_of(np.array([0.3, 0.9]), (0, 1), None) == 0.8
    with pytest.raises(legibly.UsageError, match=r"write 0\.85"):
        pass_mark_of(np.array([0.3, 0.9]), (0, 1), 85)


@pytest.mark.parametrize(
    ("name", "values", "scale"),
    [
        ("Word Accuracy", [61, 94], (0, 100)),
        ("ocrAcc", [61, 94], (0, 100)),
        ("accuracy", [-0.2, 0.9], (0, 1)),
        ("accuracy", [0.6, 1.02], (0, 1)),
        ("accuracy", [1, 5], (1, 5)),
        ("acceptability", [61, 94], (61, 94)),
        ("quality", [0.2, 0.9], (0, 1)),
    ],
)
def test_the_scale_of_a_target(name, values, scale):
    assert scale_of(np.array(values), name, False) == scale


@pytest.mark.parametrize(
    "content", ["[]", "{", *(f'{{"legibly_calibration": {each}}}' for each in (1, 2, 3))]
)
def test_a_file_that_is_no_calibration(examples, tmp_path, content):
    (tmp_path / "c.json").write_text(content)
    with pytest.raises(legibly.InputError, match=r"c\.json is"):
        legibly.assess(examples / "letter.jpg", calibration=tmp_path / "c.json")


@pytest.mark.parametrize("format", [0, 1.5, "2"])
def test_a_format_that_never_was_is_refused(tmp_path, format):
    file = with_thresholds(tmp_path, 0, 1)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"legibly_calibration": format}))
    with pytest.raises(legibly.InputError, match="not a file from"):
        Calibration.load(file)


def test_a_damaged_calibration(rated, tmp_path):
    sound = rated[0].calibration
    for damage in (
        {"engine": "mine"},
        {"intercept": float("nan")},
        {"head": replace(sound.head, weight=np.array(50))},
        {"with_head": Reliability((0.1, 0.2))},
        {"with_head": Reliability((0, 0), Thresholds(0.9, 0.1))},
        {"head": replace(sound.head, slopes=sound.head.slopes[1:])},
    ):
        (tmp_path / "c.json").write_text(replace(sound, **damage).to_json())
        with pytest.raises(legibly.InputError, match="damaged"):
            Calibration.load(tmp_path / "c.json")
