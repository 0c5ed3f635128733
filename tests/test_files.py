import pytest

from fairseq_setie.files import replacing


def test_a_folder_comes_back_after_a_kill_between_the_two_renames(tmp_path):
    (tmp_path / ".index.partial" / "old").mkdir(parents=True)
    (tmp_path / ".index.partial" / "old" / "file").write_text("whole")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "index"):
        raise KeyboardInterrupt
    assert (tmp_path / "index" / "file").read_text() == "whole"
    assert [path.name for path in tmp_path.iterdir()] == ["index"]
