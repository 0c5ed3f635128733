from random import Random

from tiny import annotated

from fairseq_setie.data.augmentation import augmented, joined
from fairseq_setie.models.kind import UNCHANGED, Augmentation

SOUP = annotated("İzmir Soup was cold.", ("relation", "NEG", ("aspect", "Soup"), ("opinion", "cold")))
TEA = annotated("Nice tea", ("relation", "POS", ("aspect", "tea"), ("opinion", "Nice")))


def slices(record):
    return [(record.text[slice(*each.spans[0])], each.text) for item in record.objects for each in item.arguments]


def test_lower_case_keeps_the_offsets():
    record = augmented(SOUP, Augmentation(lower_case=0.999), Random(1))
    assert record.text == "izmir soup was cold." and slices(record) == [("soup", "soup"), ("cold", "cold")]
    assert augmented(SOUP, UNCHANGED, Random(1)) is SOUP


def test_a_joined_record_has_the_words_and_objects_of_both():
    record = joined(SOUP, TEA)
    assert [record.text[start:end] for start, end in record.tokens] == [
        "İzmir",
        "Soup",
        "was",
        "cold",
        ".",
        "Nice",
        "tea",
    ]
    assert slices(record) == slices(SOUP) + slices(TEA)
