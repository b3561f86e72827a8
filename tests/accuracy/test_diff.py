import random

import pytest

from legibly.ocr.accuracy.text import prepare
from legibly.report.diff import side_by_side


def test_rows_stay_level_and_only_errors_are_marked():
    assert side_by_side("a~c\nmodern", "abc\nrnodern") == [
        ([("a~c\n", False)], [("abc\n", False)]),
        ([("m", True), ("odern", False)], [("rn", True), ("odern", False)]),
    ]


def test_ignored_spaces_are_shown_but_not_marked():
    assert side_by_side("ab cd", "a bcx", ignore_spaces=True) == [
        ([("ab c", False), ("d", True)], [("a bc", False), ("x", True)])
    ]


@pytest.mark.parametrize("ignore_spaces", [False, True])
def test_nothing_is_lost(ignore_spaces):
    rng = random.Random(0)
    for _ in range(300):
        texts = ["".join(rng.choices("ab~ \n", k=rng.randint(0, 30))) for _ in range(2)]
        rows = side_by_side(*texts, ignore_spaces=ignore_spaces)
        for side, text in enumerate(texts):
            shown = "".join(stretch for row in rows for stretch, _ in row[side])
            assert shown.replace("↵", "") == prepare(text)


def test_the_report_shows_text_as_text(cli, browser, tmp_path):
    (tmp_path / "a&b.txt").write_text("if a <b>x</b> then\n")
    (tmp_path / "ocr.txt").write_text("if a <b>y</b> then\n")
    cli("accuracy", "a&b.txt", "ocr.txt", "--report", "diff.html", cwd=tmp_path)
    page = browser.new_page()
    page.goto((tmp_path / "diff.html").as_uri())
    assert page.locator("td").first.inner_text().strip() == "if a <b>x</b> then"
    assert page.locator("td del, td ins").all_inner_texts() == ["x", "y"]
    assert "a&b 94.74%" in page.locator("h2").all_inner_texts()
