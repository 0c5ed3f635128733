import pytest
from tiny import reviews

from fairseq_setie import SetieError
from fairseq_setie.modeling import pretrained
from fairseq_setie.subwords import Subwords, train_sentencepiece


@pytest.mark.parametrize("family", ["bart", "t5"])
@pytest.mark.parametrize("word", ["</s>", "<pad>", "a<extra_id_0>", "\u200b"])
def test_text_is_never_markup_and_never_nothing(backbones, family, word):
    _, subwords = pretrained.describe(backbones[family])
    ids = set(subwords.word(word).ids)
    assert ids
    assert ids & set(subwords.reserved.values()) <= {subwords.specials.unk}


def test_sentencepiece_cuts_count_characters():
    subwords = Subwords.from_sentencepiece(train_sentencepiece((record.text for record in reviews()), 300))
    word = subwords.word("北京soup")
    assert word.ids[1] == subwords.specials.unk
    assert word.cuts[0] == (2, 2)
    assert max(word.ids) < subwords.specials.eos < subwords.specials.pad < subwords.size


def test_a_file_that_is_no_sentencepiece_model_is_refused():
    with pytest.raises(SetieError, match="--sentencepiece"):
        Subwords.from_sentencepiece(b"soup 12\n")
