import pytest


@pytest.fixture
def files(request, tmp_path, monkeypatch):
    """Runs a test in a folder that holds its module's `FILES`."""
    monkeypatch.chdir(tmp_path)
    for name, content in request.module.FILES.items():
        (tmp_path / name).write_text(content)
