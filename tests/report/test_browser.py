"""The page as a reader uses it, in Chromium."""

from dataclasses import replace
from pathlib import Path

import pytest
from tiny import annotated

from fairseq_setie.records import Argument, Object, Record
from fairseq_setie.report import page
from fairseq_setie.scoring import Rule, evaluate

PHONE = {"width": 375, "height": 667}
EVERYTHING = "40 of 40 records · 40 hits · 40 misses · 30 false positives"


@pytest.fixture
def show(tab, tmp_path):
    """Opens the page of some predictions, with gold or without."""

    def open_page(predicted, gold=None):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        results = evaluate(gold, predicted, Rule.for_gold(gold)) if gold else []
        path.write_text("".join(page("title", predicted, results)), encoding="utf-8")
        tab.goto(path.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach((panel) => { panel.open = true })")
        return tab

    return open_page


@pytest.fixture
def report(setie, files, tab):
    setie("report", "pred", "--gold", "gold", "--out", "r.html")
    tab.goto(Path("r.html").resolve().as_uri())
    return tab


def status(tab):
    return tab.inner_text("[name=status]")


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def entities(*labels, score=None):
    """A record for each label, with one entity of it, or none for None."""
    mention = (Argument.at("Ann left", "mention", [(0, 3)]),)
    return [Record("1", "Ann left", (Object("entity", label, mention, score),) if label else ()) for label in labels]


def opinion(text, label, aspect, word):
    return annotated(text, ("relation", label, ("aspect", aspect), ("opinion", word)))


@pytest.fixture
def reviews():
    return [
        opinion("Soup was cold", "NEG", "Soup", "cold"),
        opinion("The soup is bland", "NEG", "soup", "bland"),
        opinion("The soup is fine", "POS", "soup", "fine"),
        opinion("Such cold soup", "NEG", "soup", "cold"),
        opinion("Soup came with cold bread", "NEG", "bread", "cold"),
    ]


def test_filters(report):
    cases = [
        ({}, EVERYTHING),
        ({"outcome": "○ misses"}, "30 of 40 records · 40 misses"),
        ({"search": "PEOPLE"}, "10 of 40 records · 10 hits · 10 misses · 10 false positives"),
        ({"search": "rome", "outcome": "✓ hits"}, "20 of 40 records · 30 hits"),
        ({"search": "(["}, "0 of 40 records"),
        ({"least": "0.4", "most": "0.6", "outcome": "✕ false positives"}, "20 of 40 records · 20 false positives"),
        ({"label": "every relation", "outcome": "errors"}, "10 of 40 records · 10 misses · 10 false positives"),
        ({"label": "Place (20)"}, "20 of 40 records · 10 misses · 10 false positives"),
    ]
    for settings, expected in cases:
        for name, value in settings.items():
            control = report.locator(f"[name={name}]")
            control.select_option(label=value) if name in ("label", "outcome") else control.press_sequentially(value)
        assert status(report) == expected
        if settings:
            report.click("text=Clear filters")


def test_a_confidence_bound_keeps_the_misses_and_says_so(report):
    note = "50 rows have no confidence and are kept"  # ten of them are hits without a score
    report.fill("[name=least]", "0")
    assert status(report) == f"{EVERYTHING} · {note}"
    report.fill("[name=least]", "0.85")
    assert status(report) == f"40 of 40 records · 20 hits · 40 misses · {note}"


def test_filters_and_pages_survive_a_reload_and_back_undoes_them(report):
    report.select_option("[name=outcome]", label="errors")
    report.fill("[name=search]", "ann met")
    report.click("[name=next]")
    assert report.url.endswith("#outcome=error&search=ann+met&page=2")
    report.reload()
    assert [report.input_value(f"[name={name}]") for name in ("search", "outcome")] == ["ann met", "outcome=error"]
    assert report.locator("article").count() == 5 and report.is_disabled("[name=next]")
    report.go_back()
    assert report.locator("article").count() == 25
    report.go_back()
    assert status(report) == EVERYTHING and report.input_value("[name=search]") == ""


def test_a_record_can_be_linked_though_its_id_repeats(report):
    report.click("article >> nth=5 >> header a")
    assert report.url.endswith("#record=6")
    report.reload()
    assert texts(report, "article header") == ["place"]
    report.click("#chips a")
    assert status(report) == EVERYTHING


def test_an_address_that_fits_nothing_shows_why(report):
    report.goto(f"{report.url}#label=Gone&page=x")
    assert (status(report), texts(report, "#chips a")) == ("0 of 40 records", ["label: Gone"])


def test_a_cell_of_the_matrix_leads_to_its_records(show):
    tab = show(entities("A", "B", "B", "A", None, "B"), entities("A", "A", "A", "B", "A", None))
    tab.click("[title='A → B']")
    assert status(tab) == "2 of 6 records · 2 misses · 2 false positives"
    assert texts(tab, "#chips a") == ["gold: A", "predicted: B"]
    assert tab.locator("article").first.bounding_box()["y"] < 200
    expected = {"A → A": "1 hit", "A → (none)": "1 miss", "(none) → B": "1 false positive"}
    for title, counts in expected.items():
        tab.click(f"[title='{title}']")
        assert status(tab) == f"1 of 6 records · {counts}"


def test_past_25_labels_each_row_of_the_matrix_still_adds_up(show):
    common = [f"L{number}" for number in range(25)] * 5
    gold, predicted = ["L0", "L0", "r1", "r1", "r1", "r2", None], ["r1", "r2", "r1", "r2", "L3", None, "r3"]
    tab = show(entities(*common, *predicted), entities(*common, *gold))
    sums = tab.evaluate("""Array.from(document.querySelectorAll('.matrix tr:has(td)'), (row) =>
        [row.cells[0].textContent, Array.from(row.querySelectorAll('a')).reduce((sum, a) => sum + +a.text, 0)])""")
    assert dict(sums) == dict.fromkeys(common, 5) | {"L0": 7, "r1": 3, "r2": 1, "r3": 0, "(none)": 1}
    for title, expected in {"L0 → r1, r2": "2 misses · 2 false positives", "r1 → r1": "1 hit"}.items():
        tab.click(f"[title='{title}']")
        assert status(tab).endswith(f"records · {expected}")


def test_tables_sort(show):
    tab = show(entities("L10", "L9", "L9", *["L1"] * 10), entities("L10", "L9", "L10", *["L1"] * 10))
    table = tab.locator(".sortable").first
    for column, order in ("gold", "L1 L10 L9"), ("gold", "L9 L10 L1"), ("label", "L1 L9 L10"):
        table.get_by_role("button", name=column).click()
        assert texts(table, "tr:has(td) th") == [*order.split(), "(micro)"]
    table.get_by_role("link", name="L9").click()
    assert status(tab) == "2 of 13 records · 1 hit · 1 false positive"


def test_pointing_at_an_event_outlines_its_own_arguments(show):
    events = [("event", "Eat", ("trigger", "ate"), ("who", who), ("what", what)) for who, what in ("Ax", "By")]
    tab = show([annotated("A ate x and B y", *events)])
    for pointed, lit in {
        "li:has(.event) >> nth=1": "ate B y",
        "li >> nth=1": "A ate",
        "p mark >> nth=1": "A ate x B y",
    }.items():
        tab.hover(f"article {pointed}")
        assert texts(tab, "mark.lit") == lit.split()
    tab.hover("h1")
    assert texts(tab, ".lit") == []


def test_the_summary_leads_to_the_records_of_an_argument(show, reviews):
    tab = show(reviews)
    assert texts(tab, ".summary tbody th") == ["NEG", "POS"]
    assert texts(tab, ".summary tbody tr:first-child dd a") == ["soup3", "bread1", "cold3", "bland1"]
    tab.click(".summary dd a >> nth=0")
    assert texts(tab, "article p") == ["Soup was cold", "The soup is bland", "Such cold soup"]
    assert texts(tab, "#chips a") == ["aspect: soup"]


def test_the_summary_covers_each_kind_and_implicit_arguments(show, sample, hostile):
    implicit = Record("1", "Yuck", (Object("relation", "In", (Argument("head"), Argument("tail", text="Yuck"))),))
    tab = show([*sample.predicted, implicit])
    assert texts(tab, ".panel h2") == ["relation", "event", "entity", f"entity by {hostile}"]
    for link in tab.locator(".summary dd a").all():
        count = int(link.locator("small").text_content())
        link.click()
        assert tab.locator(".chosen").count() == count


def categorised(records, *categories):
    def with_category(record, category):
        attributes = {"category": category} if category else {}
        return replace(record, objects=tuple(replace(item, attributes=attributes) for item in record.objects))

    return list(map(with_category, records, categories, strict=False))


def test_an_object_whose_only_error_is_an_attribute_is_marked(show, reviews):
    gold = categorised(reviews, "food", "food", "food", "food", "bakery")
    reviews[2] = opinion(reviews[2].text, "NEG", "soup", "fine")
    tab = show(categorised(reviews, "food", "drink", "drink", None, "bakery"), gold)
    assert texts(tab, ".panel summary") == [
        "relation40.00 F140.00 precision40.00 recall80.00 F1 without attributes",
        "relation by category44.44 F150.00 precision40.00 recall",
    ]
    tab.click("[title='NEG → (wrong attribute)']")
    assert texts(tab, "article p") == ["The soup is bland", "Such cold soup"]
    assert texts(tab, "em") == ["wrong attribute", "miss"] * 2
    assert texts(tab, "li .wrong") == ["category: drink", "category: food", "no category", "category: food"]
    tab.click("[title='POS → NEG']")
    assert (texts(tab, "em"), texts(tab, "li .wrong")) == (["false positive", "miss"], [])
    tab.click("[title='food → drink']")
    assert texts(tab, "article p") == ["The soup is bland", "The soup is fine"]
    assert texts(tab, "#chips a") == ["gold category: food", "predicted category: drink"]
    tab.select_option("[name=outcome]", label="wrong attributes")
    assert texts(tab, "article p") == ["The soup is bland"]


def test_the_summary_has_the_arguments_and_labels_of_each_attribute(show, reviews):
    tab = show(categorised(reviews, "food", "food", "food", None, "bakery"))
    by_label, by_category = tab.locator(".summary").all()
    assert texts(by_label, "tbody tr:first-child dd:last-child a") == ["food2", "bakery1"]
    assert texts(by_category, "tbody tr:first-child a") == ["food", "soup3", "cold1", "bland1", "fine1", "NEG2", "POS1"]
    by_category.get_by_role("link", name="cold").first.click()
    assert texts(tab, "article :is(p, .attribute)") == ["Soup was cold", "category: food"]
    tab.select_option("[name=attribute]", label="bakery (1)")
    assert texts(tab, "article p") == ["Soup came with cold bread"]


def test_each_label_has_a_colour_of_its_own_which_the_legend_shows(show, reviews):
    tab = show([*entities(*"abcdefghijkl"), *reviews])
    colours = "(all) => all.map((each) => [each.textContent, getComputedStyle(each).borderBottomColor])"
    legend = dict(tab.eval_on_selector_all("#legend mark", colours))
    assert len(set(legend.values())) == len(legend) == 14
    assert dict(tab.eval_on_selector_all(".arrow", colours)) == {name: legend[name] for name in ("POS", "NEG")}
    assert [colour for _, colour in tab.eval_on_selector_all("p mark", colours)[:12]] == list(legend.values())[2:]


def test_the_legend_explains_outcomes(report):
    assert texts(report, "#legend mark") == ["hit", "false positive", "miss"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_is_legible_under_a_label_filter(show, sample, scheme):
    for gold, predicted in (sample.gold, sample.predicted), (None, [*sample.predicted, *entities(*"abcdefghijkl")]):
        tab = show(predicted, gold)
        tab.emulate_media(color_scheme=scheme)
        for address in "", "#label=Person":
            tab.goto(tab.url + address)
            contrast, element = min(tab.evaluate(Path(__file__).with_name("contrast.js").read_text()))
            assert contrast >= 4.5, element
        assert set(texts(tab, ".chosen b")) == {"Person"} and "Place" in texts(tab, "li:not(.chosen) b")
        assert tab.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 50") == (
            scheme == "dark"
        )


@pytest.mark.parametrize("with_gold", [True, False])
def test_on_a_phone_words_stay_whole_and_the_filters_scroll_away(show, with_gold):
    text = "Hypersensitivity pneumonitis was attributed to hydroxychloroquine sulfate"
    effect, drug = ("Effect", "Hypersensitivity pneumonitis"), ("Treatment", "hydroxychloroquine sulfate")
    relation = ("relation", "ContraindicatedWith", effect, drug)
    gold = annotated(text, relation, ("event", "Adverse", ("trigger", "attributed"), effect, drug))
    predicted = replace(gold, objects=tuple(replace(item, label="Therapeutic", score=0.5) for item in gold.objects))
    (predicted,) = categorised([predicted], "MULTIMEDIA_DEVICES#OPERATION_AND_PERFORMANCE_AND_DESIGN")
    tab = show([predicted] * 5, [gold] * 5 if with_gold else None)
    tab.set_viewport_size(PHONE)
    assert tab.evaluate(Path(__file__).with_name("broken_words.js").read_text()) == []
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    tab.evaluate("document.querySelectorAll('article')[1].scrollIntoView()")
    boxes = [tab.locator(part).bounding_box() for part in ("#controls", "#selection", "nav")]
    assert 0 < max(box["y"] + box["height"] for box in boxes) < PHONE["height"] / 10


def test_text_stays_text(report, show, sample, hostile):
    assert (report.title(), report.locator("img").count()) == ("pred against gold", 0)
    assert [texts(report, f"article {part}")[3] for part in ("header", "p")] == [hostile] * 2
    tab = show(sample.predicted)
    tab.locator(".summary tr", has_text="onerror").locator("dd a").first.click()
    assert (tab.title(), tab.locator("img").count(), texts(tab, "article p")) == ("title", 0, [hostile])


def test_without_scripts_every_record_is_shown(chromium, report):
    with chromium.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(report.url)
        assert tab.locator("article").count() == 40 and tab.is_hidden("[name=search]")
