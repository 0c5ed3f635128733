"""Every relative link in the docs leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "examples/*/*.md") for page in ROOT.glob(pattern))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: lower case, without punctuation, and numbered if a heading repeats."""
    headings = re.findall(r"(?m)^#+ +(.*?) *$", prose(page))
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`]*`", "", prose(page))):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if url.scheme:
            continue
        if not target.exists() or (url.fragment and target.suffix == ".md" and url.fragment not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# The paper's `--flag`\n## Twice\n## Twice\n```sh\n# comment\n```\n")
    sound = ["other.md", "other.md#the-papers---flag", "other.md#twice-1", "#here", "https://example.org/none"]
    broken = ["none.md", "other.md#comment", "other.md#twice-2", "#twice"]
    page = tmp_path / "page.md"
    page.write_text("# Here\n`[code](none.md)`\n" + "".join(f"[`a`\nlink]({link})\n" for link in sound + broken))
    assert list(broken_links(page)) == broken
