from pathlib import Path

import pytest

from fairseq_setie.io.outputs import replacing


def test_a_folder_comes_back_after_a_kill_between_the_two_renames(tmp_path):
    (tmp_path / ".index.replaced").mkdir()
    (tmp_path / ".index.replaced" / "file").write_text("whole")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "index"):
        raise KeyboardInterrupt
    assert (tmp_path / "index" / "file").read_text() == "whole"
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


def test_a_folder_stays_if_the_new_one_cannot_take_its_place(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "index").mkdir()
    (tmp_path / "index" / "file").write_text("whole")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "index") as folder:
        folder.mkdir()
    assert (tmp_path / "index" / "file").read_text() == "whole"
    assert [path.name for path in tmp_path.iterdir()] == ["index"]
