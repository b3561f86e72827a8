import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from legibly import storage
from legibly.errors import InputError, UsageError
from legibly.files import OutputFolder, check_output, open_output, read_text, write_output
from legibly.files.records import Records


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_files_read_alike(encoding, tmp_path):
    (tmp_path / "a.txt").write_bytes("reçu".encode(encoding))
    assert read_text(tmp_path / "a.txt") == "reçu"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_an_ambiguous_encoding_is_named(encoding, tmp_path):
    (tmp_path / "a.txt").write_bytes("reçu".encode(encoding))
    with pytest.raises(InputError, match=r"a\.txt.*UTF-8"):
        read_text(tmp_path / "a.txt")


def test_a_folder_replaces_only_its_own_untouched_files(tmp_path):
    folder = OutputFolder(tmp_path)
    folder.write("a/b.txt", "one", recipe="1")
    assert (folder.has("a/b.txt", "1"), folder.has("a/b.txt", "2")) == (True, False)
    path = folder.write("a/b.txt", "two", recipe="2")
    path.write_text("edited")
    assert not folder.has("a/b.txt", "2")
    with pytest.raises(UsageError, match="did not write"):
        folder.write("a/b.txt", "three")
    assert path.read_text() == "edited"


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    folder = OutputFolder(tmp_path)
    folder.write("a.txt", "old")
    with pytest.raises(ZeroDivisionError), folder.open("a.txt") as stream:
        stream.write(bytes(1 // 0))
    assert sorted(path.name for path in tmp_path.iterdir()) == [".legibly", "a.txt"]
    assert (tmp_path / "a.txt").read_text() == "old"


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(UsageError, match="did not write"), OutputFolder(tmp_path).open("a.txt"):
        (tmp_path / "a.txt").write_text("mine")
    assert (tmp_path / "a.txt").read_text() == "mine"


def test_a_lone_result_may_be_rewritten_but_not_when_it_is_an_input(tmp_path):
    path = tmp_path / "scores.csv"
    write_output(path, "one")
    write_output(path, "two")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["two"]
    with pytest.raises(UsageError, match="also an input"):
        check_output(path, [path])


def test_a_receipt_is_for_one_folder(tmp_path):
    write_output(tmp_path / "a" / "r.csv", "one")
    (tmp_path / "r.csv").write_text("one")
    with pytest.raises(UsageError, match="did not write"):
        check_output(tmp_path / "r.csv")


@pytest.fixture
def sources(tmp_path):
    """An output folder, and two inputs of one name."""
    folder = OutputFolder(tmp_path / "out")
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "scan").write_text(name)
    return folder, *(folder.source("test", tmp_path / name / "scan") for name in "ab")


def test_finished_work_is_skipped_and_keeps_its_row(sources):
    folder, source, _ = sources
    assert folder.make("x", source, "1", lambda: ("one", {"n": 1})) == {"n": 1}
    assert folder.make("x", source, "1", lambda: ("two", {"n": 2})) == {"n": 1}
    assert folder.make("x", source, "2", lambda: ("two", {"n": 2})) == {"n": 2}
    assert [record.row for record in folder.records] == [{"n": 2}]


def test_an_input_keeps_its_result_when_moved_and_then_edited(sources, tmp_path):
    folder, source, other = sources
    folder.make("x", source, "1", lambda: ("one", {}))
    moved = (tmp_path / "a").rename(tmp_path / "c") / "scan"
    folder.make("x", folder.source("test", moved), "1", lambda: ("again", {}))
    assert (folder.root / "x").read_text() == "one"
    moved.write_text("edited")
    folder.make("x", folder.source("test", moved), "2", lambda: ("two", {}))
    with pytest.raises(UsageError, match="result of another file"):
        folder.make("x", other, "2", lambda: ("three", {}))
    assert not folder.remove("x", other)
    assert (folder.root / "x").read_text() == "two"


def test_of_two_writers_that_both_found_a_name_free_one_is_refused(sources, monkeypatch):
    folder, *both = sources
    together, create = threading.Barrier(2, timeout=60), storage.create
    monkeypatch.setattr(storage, "create", lambda *paths: (together.wait(), create(*paths))[1])
    with ThreadPoolExecutor(2) as threads:
        writes = [threads.submit(folder.write, "x", each.place, "", each) for each in both]
    [winner] = [each for each, write in zip(both, writes, strict=True) if not write.exception()]
    assert ((folder.root / "x").read_text(), folder.record("x").source) == (winner.place, winner)


def test_a_crash_between_record_and_file_leaves_the_earlier_result_whole(sources, monkeypatch):
    folder, source, _ = sources
    folder.write("x", "one", "1", source)
    put = Records.put
    monkeypatch.setattr(Records, "put", lambda *both: (put(*both), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        folder.write("x", "two", "2", source)
    assert folder.has("x", "1")


def test_a_record_of_a_newer_version_is_refused(tmp_path):
    OutputFolder(tmp_path).write("x", "one")
    [record] = (tmp_path / ".legibly").iterdir()
    record.write_text('{"version": 3}')
    with pytest.raises(InputError, match="newer version"):
        OutputFolder(tmp_path).write("x", "two")


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_the_draft_of_a_finished_file_goes_when_a_killed_run_resumes(tmp_path):
    killed = (
        "import os, pathlib, sys; from legibly.files import OutputFolder\n"
        "pathlib.Path.unlink = lambda path, **_: path.parent.name == 'pages' and os._exit(0)\n"
        "OutputFolder(sys.argv[1]).write('pages/a.txt', 'one', 'recipe')"
    )
    subprocess.run([sys.executable, "-c", killed, tmp_path], check=True)
    assert len(list(tmp_path.glob("pages/*"))) == 2
    assert OutputFolder(tmp_path).has("pages/a.txt", "recipe")
    assert [each.name for each in tmp_path.glob("pages/*")] == ["a.txt"]


def test_a_rewritten_result_stays_private_even_as_a_draft(tmp_path):
    write_output(path := tmp_path / "scores.csv", "one")
    path.chmod(0o600)
    with open_output(path) as stream:
        assert {each.stat().st_mode & 0o777 for each in tmp_path.iterdir()} == {0o600}
        stream.write(b"two")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("two", 0o600)


@pytest.mark.parametrize("lost", ["LEGIBLY_CACHE", "LEGIBLY_STATE"])
def test_a_lone_result_is_known_without_the_cache_or_without_the_state(tmp_path, monkeypatch, lost):
    write_output(path := tmp_path / "scores.csv", "one")
    monkeypatch.setenv(lost, str(path / "no folder"))
    write_output(path, "two")
    write_output(path, "three")
    assert path.read_text() == "three"
