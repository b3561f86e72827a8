import pytest

from legibly.errors import InputError, UsageError
from legibly.files import OutputFolder, check_output, read_text, write_output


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
