from pathlib import Path

import pytest


@pytest.fixture
def report(setie, files, tab):
    setie("report", "pred", "--gold", "gold", "--out", "r.html")
    tab.goto(Path("r.html").resolve().as_uri())
    return tab


@pytest.mark.parametrize(
    ("control", "value", "status"),
    [
        ("search", "PEOPLE", "10 of 40 records · 10 hits · 10 misses · 10 false positives"),
        ("search", "([", "0 of 40 records"),
        ("least", "0.85", "10 of 40 records · 10 hits"),
    ],
)
def test_filters(report, control, value, status):
    report.fill(f"[name={control}]", value)
    assert report.inner_text("[name=status]") == status


def test_paging(report):
    assert report.locator("article").count() == 25
    report.click("[name=next]")
    assert report.locator("article").count() == 15


def test_text_stays_text(report, hostile):
    assert (report.title(), report.locator("img").count()) == ("pred against gold", 0)
    assert report.locator("article p").nth(3).text_content() == hostile
