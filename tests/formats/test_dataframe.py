from dataclasses import replace

import pandas
from tiny import annotated

from fairseq_setie import Record, formats, to_dataframe
from fairseq_setie.formats.flat_table import COLUMNS

REVIEW = annotated(
    "The soup was cold and salty.",
    ("relation", "NEG", ("aspect", "soup"), ("opinion", "cold")),
    ("event", "Taste", ("trigger", "was"), ("dish", "soup"), ("taste", "salty")),
)


def test_it_is_the_table_that_csv_holds(tmp_path):
    objects = tuple(replace(item, score=0.25, attributes={"topic": "food"}) for item in REVIEW.objects)
    records = [replace(REVIEW, objects=objects, meta={"label": "mine", "stars": 2}), Record("2", "Nothing.")]
    formats.write(records, tmp_path / "table.csv", "csv")
    written = pandas.read_csv(tmp_path / "table.csv", dtype="string")
    assert written["attributes"].count() == 2
    pandas.testing.assert_frame_equal(to_dataframe(iter(records)).astype("string"), written)


def test_numbers_are_numbers_and_text_is_untouched():
    scored = replace(REVIEW, objects=(replace(REVIEW.objects[0], score=0.25),), meta={"order": 2**60 + 1})
    table = to_dataframe([scored, Record("007", "=1+" + "1" * 40_000)])
    assert [table[name][0] for name in ("score", "arg1_start", "arg2_end", "order")] == [0.25, 4, 17, 2**60 + 1]
    assert table.loc[1, ["id", "text"]].tolist() == ["007", "=1+" + "1" * 40_000]
    assert table.loc[1].drop(["id", "text"]).isna().all()


def test_a_discontinuous_argument_keeps_all_its_offsets():
    table = to_dataframe([annotated("Cold tomato soup", ("entity", "dish", ("mention", "Cold…soup")))])
    assert table.loc[0, ["arg1_start", "arg1_end"]].tolist() == ["0; 12", "4; 16"]


def test_no_records_give_the_columns():
    assert (len(to_dataframe([])), *to_dataframe([]).columns) == (0, *COLUMNS)
