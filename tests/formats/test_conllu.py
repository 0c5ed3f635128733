import pytest

from fairseq_setie import SetieError, formats


@pytest.fixture
def read(tmp_path):
    def read(*words, before=""):
        lines = (f"{number}\t{word}\t{word}\tX\t_\t_\t0\tdep\t_\t{misc}\n" for number, word, misc in words)
        (tmp_path / "in").write_text(before + "# newdoc\n# sent_id = s1\n" + "".join(lines), encoding="utf-8")
        return list(formats.read(tmp_path / "in", "conll"))[-1]

    return read


@pytest.mark.parametrize("key", ["name=", "NE=", "SpaceAfter=No|ner=", ""])
@pytest.mark.parametrize("before", [0, 60])
def test_tags_in_misc(read, key, before):
    untagged = ("1\tO\tO\tX\t_\t_\t0\tdep\t_\t_\n" + "2\tgato\tgato\tX\t_\t_\t0\tdep\t_\t_\n\n") * before
    words = (
        ("1-2", "Im", "_"),
        (1, "In", "_"),
        (2, "dem", "Gloss=the"),
        (2.1, "ist", "_"),
        (3, "New York", f"{key}B-LOC"),
    )
    record = read(*words, (4, "#", "SpaceAfter=No"), before=untagged)
    assert (record.id, record.text) == ("s1", "In dem New York #")
    assert [*map(str, record.objects)] == ['LOC(mention="New York"[7:15])']


def test_entities_under_another_key_are_counted(read, caplog):
    assert not read((1, "Mira", "Entity=(e1-person)"), (2, "Oslo", "Tag=B-LOC"), (3, ".", "Lang=x")).objects
    assert "entities in MISC left out, since only name=, NE= and NER= are read: 2" in caplog.text


def test_a_malformed_tag_is_a_fault(read):
    with pytest.raises(SetieError, match=r"in:3: expected a tag such as .* not 'PER_B'"):
        read((1, "Mira", "NE=PER_B"))
