"""One step's output as the next one's input, off the path that the guides print."""

import json
import shutil

import pytest

from legibly.rank import Campaign


@pytest.fixture
def days(examples, tmp_path):
    """Two inboxes, each with a different scan.jpg."""
    for day, example in (("one", "shadow-photo.jpg"), ("two", "receipt.jpg")):
        (tmp_path / day / "inbox").mkdir(parents=True)
        shutil.copy(examples / example, tmp_path / day / "inbox" / "scan.jpg")
    return tmp_path / "one", tmp_path / "two"


def test_a_table_of_scores_names_the_same_pages_from_any_folder(cli, days):
    cli("score", "inbox", "--by-verdict", "sorted", cwd=days[0])
    done = cli("score", "../one/sorted/enhance.csv", "--format", "json", cwd=days[1])
    assert [page["verdict"] for page in json.loads(done.stdout)] == ["enhance"]
    campaign = Campaign.create(":memory:", days[0] / "sorted" / "enhance.csv", "Which?")
    assert campaign.images.paths() == [days[0] / "inbox" / "scan.jpg"]


def test_a_pipeline_goes_on_when_nothing_needs_enhancing(cli, days):
    steps = "score inbox --by-verdict s", "enhance s/enhance.csv -o e", "score e --require accept"
    assert [cli(*step.split(), cwd=days[1]).returncode for step in steps] == [0, 0, 0]


def test_enhance_keeps_the_result_of_another_file_of_that_name(cli, days, tmp_path):
    cli("enhance", days[1] / "inbox", "-o", tmp_path / "out")
    before = (tmp_path / "out" / "scan.png").read_bytes()
    assert (
        "result of another file" in cli("enhance", days[0] / "inbox", "-o", tmp_path / "out").stderr
    )
    assert (tmp_path / "out" / "scan.png").read_bytes() == before


def test_a_second_folder_adds_only_its_own_images_to_a_campaign(days):
    campaign = Campaign.create(":memory:", days[0], "Which?")
    assert campaign.images.add(*days).added == 1
    assert campaign.status().images == 2
