import errno
import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import stats

from legibly.bench import benchmark
from legibly.dataset import table_text
from legibly.errors import FatalError
from legibly.files import stopping_on_full_disk
from legibly.image import encode, read_image
from legibly.score.methods import method_named

MARKUP = "<img src=x onerror=alert(1)>$\\frac$"


def bench(cli, *arguments, code=0, **options):
    done = cli("bench", *arguments, "--format", "json", "--resamples", 200, **options)
    assert done.returncode == code, done.stderr
    summary = json.loads(done.stdout)
    return summary, {method["name"]: method for method in summary.get("methods", [])}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = np.random.default_rng(0)
    truth = rng.random(120)
    columns = {
        "file_name": [f"{MARKUP}{index}.png" for index in range(120)],
        "document": np.arange(120) // 10,
        "light": np.arange(120) % 2,
        "ocr_accuracy": truth,
        "good": truth + rng.normal(0, 0.1, 120),
        "backwards": -truth + rng.normal(0, 0.3, 120),
        MARKUP: np.where(np.arange(120) < 7, np.nan, rng.random(120)),
        "flat": np.ones(120),
    }
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    path = tmp_path_factory.mktemp("table") / "scores.csv"
    path.write_text(table_text(rows, list(columns)))
    return path, columns


def test_columns_need_no_images_and_agree_with_scipy(cli, table, tmp_path, browser):
    path, columns = table
    methods = [f"--method=column:{name}" for name in ("flat", MARKUP, "backwards", "good")]
    summary, found = bench(cli, path, *methods, "--by", "light", "--report", tmp_path / "r.html")
    assert list(found) == [f"column:{name}" for name in ("good", "backwards", MARKUP, "flat")]
    good, pair = found["column:good"], np.array([columns["good"], columns["ocr_accuracy"]])
    for name, function in (
        ("srocc", stats.spearmanr),
        ("plcc", stats.pearsonr),
        ("krcc", stats.kendalltau),
    ):
        assert good[name] == pytest.approx(function(*pair)[0])
    within = [stats.spearmanr(*part)[0] for part in np.split(pair, 12, axis=1)]
    assert good["median_srocc"] == pytest.approx(np.median(within))
    lit = summary["by"]["light"][1]["methods"][0]
    assert lit["srocc"] == pytest.approx(stats.spearmanr(*pair[:, 1::2])[0])
    assert good["srocc_interval"][0] < good["srocc"] < good["srocc_interval"][1]
    assert found["column:backwards"]["srocc"] < 0
    assert found["column:backwards"]["p_value"] < 0.05
    assert (found[f"column:{MARKUP}"]["failed"], found[f"column:{MARKUP}"]["pages"]) == (7, 113)
    assert found["column:flat"]["srocc"] is None
    assert "1 on every page" in found["column:flat"]["undefined"]

    page = browser.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    assert MARKUP in page.inner_text("table")
    assert page.evaluate("[...document.images].every(i => i.src.startsWith('data:') && i.width)")


@pytest.mark.parametrize(
    ("target", "asked", "lower_is_better", "kept"),
    [("cer", None, True, 1), ("cer", False, False, 4), ("ocr_accuracy", None, False, 4)],
)
def test_the_reject_curve_keeps_the_best_pages(target, asked, lower_is_better, kept):
    table = {"file_name": list("abcd"), target: [1, 2, 3, 4], "m": [-1, -2, -3, -4]}
    result = benchmark(table, "column:m", target, lower_is_better=asked, resamples=9)
    curve = result.reject_plot().axes[0].lines[0].get_ydata()
    assert result.to_dict()["lower_is_better"] == lower_is_better
    assert [curve[0], curve[75]] == [2.5, kept]


def test_a_full_disk_is_no_failure_of_a_method(tmp_path):
    def fill(_):
        with stopping_on_full_disk():
            raise OSError(errno.ENOSPC, "No space left on device")

    Image.new("L", (9, 9)).save(tmp_path / "a.png")
    (tmp_path / "metadata.csv").write_text("file_name,mos\na.png,1")
    with pytest.raises(FatalError, match="No space"):
        benchmark(tmp_path, [fill], "mos")


@pytest.fixture(scope="module")
def blurred(tmp_path_factory):
    """One page at five levels of blur, a shot of nothing, and a broken file."""
    from legibly.degrade.documents import generate

    folder = tmp_path_factory.mktemp("blurred")
    page = generate("modern", np.random.default_rng(1), dpi=150, max_lines=6, grey=True)
    (folder / "sharp.png").write_bytes(encode(page.pixels, "png"))
    (folder / "truth.txt").write_text(page.text)
    shots = [cv2.GaussianBlur(page.pixels, (0, 0), sigma) for sigma in (0.4, 1, 1.6, 2.2, 2.8)]
    lines = ["file_name,reference,transcription,quality,distortion"]
    for index, shot in enumerate([*shots, np.full_like(shots[0], 255)]):
        (folder / f"{index}.png").write_bytes(encode(shot, "png"))
        lines.append(
            f"{index}.png,sharp.png,truth.txt,{-index},{'focus_blur' if index else 'none'}"
        )
    (folder / "metadata.csv").write_text("\n".join(lines))
    (folder / "mine.py").write_text(
        "import cv2\n"
        "def named(image):\n"
        "    assert image.std() > 0, 'no text'\n"
        "    return image.std(), 'focus_blur'\n"
        "def closeness(shot, reference):\n"
        "    return -cv2.norm(shot, reference)\n"
        "def spoil(image):\n"
        "    return cv2.blur(image, (9, 9))\n"
    )
    return folder


def test_every_built_in_method_runs_and_a_failed_alignment_is_counted(cli, blurred):
    _, found = bench(cli, blurred, "--target", "quality")
    assert {"laplacian", "tenengrad", "crete", "dom", "cg_diqa", "ocr_confidence"} <= set(found)
    for name in ("psnr", "ssim", "ms_ssim", "gmsd"):
        assert found[name]["srocc"] == pytest.approx(1)
        assert [each["file_name"] for each in found[name]["failures"]] == ["5.png"]


def test_users_functions_against_ocr_that_runs_by_default(cli, blurred):
    methods = "--method", "mine:named", "--method", "mine.py:closeness"
    summary, found = bench(cli, ".", *methods, cwd=blurred)
    assert summary["target"] == "tesseract_word_recall"
    assert found["mine.py:closeness"]["srocc"] > 0.7
    assert "no text" in found["mine:named"]["failures"][0]["error"]
    named = found["mine:named"]["distortion"]
    assert (named["accuracy"], named["confusion"]["none"]["focus_blur"]) == (0.8, 1)


def test_scores_join_back_without_editing(cli, blurred, tmp_path):
    cli("score", blurred, "--method", "laplacian", "-o", tmp_path / "s.csv")
    methods = "--method", "column:score", "--method", "laplacian"
    _, found = bench(cli, blurred, "--join", tmp_path / "s.csv", "--target", "quality", *methods)
    assert found["column:score"]["plcc"] == pytest.approx(found["laplacian"]["plcc"])


def test_a_reference_is_paged_and_turned_as_its_shot_is(tmp_path):
    first, second = map(
        Image.fromarray, np.random.default_rng(0).integers(0, 256, (2, 20, 30), "u1")
    )
    for name in ("shot.tif", "sharp.tif"):
        first.save(tmp_path / name, save_all=True, append_images=[second])
    (tmp_path / "metadata.csv").write_text(
        "file_name,page,reference,sideways,mos\nshot.tif,1,sharp.tif,true,1\nshot.tif,2,sharp.tif,,2"
    )
    result = benchmark(tmp_path, ["psnr", "PSNR"], "mos", jobs=1)
    assert (len(result.methods), [row["psnr"] for row in result.scores]) == (1, [100, 100])


def test_what_a_users_function_prints_stays_out_of_the_results(tmp_path, capsys):
    (tmp_path / "loud.py").write_text("print('a')\ndef score(image):\n    print('b')\n    return 1")
    assert method_named(f"{tmp_path / 'loud.py'}:score")(np.zeros((2, 2), "u1")).score == 1
    assert capsys.readouterr() == ("", "a\nb\n")


def test_enhancers_before_and_after(cli, blurred, tmp_path):
    for index in range(4):
        (tmp_path / f"{index}.jpg").write_bytes(encode(read_image(blurred / "sharp.png"), "jpeg"))
    enhancers = [f"--enhancer={name}" for name in ("mine:spoil", tmp_path, "legibly")]
    options = "--method", "ssim", "--report", tmp_path / "r.html"
    summary, _ = bench(cli, ".", *enhancers, *options, cwd=blurred)
    spoil, folder, built_in = summary["enhancers"]
    recall, ssim = spoil["measures"]
    assert recall["after"] < recall["before"]
    assert ssim["share_worse"] == 1
    assert spoil["seconds_per_page"] > 0
    recall, ssim = folder["measures"]
    assert (recall["pages"], recall["failed"], ssim["share_worse"] < 0.5) == (4, 2, True)
    assert ssim["change_interval"][0] <= ssim["change"] <= ssim["change_interval"][1]
    assert built_in["measures"][0]["pages"] == 6
    assert "mine:spoil" in (tmp_path / "r.html").read_text()


def test_several_datasets_to_latex_with_scores_plots_and_a_report(cli, table, tmp_path):
    (other := tmp_path / "other.csv").write_bytes(table[0].read_bytes())
    options = "-o table.tex --scores pages.csv --plots plots --report r.html --where light=1"
    methods = "--method=column:good", f"--method=column:{MARKUP}", "--resamples=20"
    done = cli("bench", table[0], other, *methods, *options.split(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert r"\multicolumn{3}{c}{other}" in (tmp_path / "table.tex").read_text()
    assert len((tmp_path / "pages.csv").read_text().splitlines()) == 1 + 2 * 60
    for name in ("scatter", "reject"):
        assert (tmp_path / f"plots/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert ElementTree.parse(tmp_path / f"plots/{name}.svg").getroot().tag.endswith("svg")
    assert "<img src=x" not in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "nothing:here"], "cannot load"),
        (["--scores", "metadata.csv"], "also an input"),
        (["-o", "a", "--report", "a"], "both name"),
        (["--enhancer", "legibly", "--target", "quality"], "a column cannot say"),
    ],
)
def test_wrong_usage(cli, blurred, options, message):
    done = cli("bench", ".", *options, cwd=blurred)
    assert done.returncode == 2
    assert message in done.stderr
