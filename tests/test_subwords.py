import shutil

import pytest
import transformers
from tiny import annotated, blueprint_for, reviews

from fairseq_setie import SetieError
from fairseq_setie.blueprint import Blueprint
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


def with_added(backbone, folder, words, resize=True):
    tokenizer = transformers.AutoTokenizer.from_pretrained(shutil.copytree(backbone, folder))
    tokenizer.add_tokens(words)
    tokenizer.save_pretrained(folder)
    if resize:
        model = transformers.AutoModel.from_pretrained(folder)
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        model.save_pretrained(folder)
    return tokenizer


@pytest.mark.parametrize("family", ["bart", "t5", "bert"])
def test_an_added_word_keeps_its_id_also_when_stored(backbones, bert, tmp_path, family):
    tokenizer = with_added(backbones.get(family, bert), tmp_path / "added", ["souplessness"])
    blueprint = blueprint_for(reviews(), str(tmp_path / "added"))
    blueprint.save(tmp_path / "blueprint.json")
    expected = tokenizer(" souplessness", add_special_tokens=False).input_ids
    assert expected[-1] == len(tokenizer) - 1
    for subwords in blueprint.subwords, Blueprint.load(tmp_path / "blueprint.json")[0].subwords:
        assert list(subwords.word("souplessness").ids) == expected
        assert subwords.specials.eos not in subwords.word(tokenizer.convert_ids_to_tokens(subwords.specials.eos)).ids


def test_an_added_word_without_an_embedding_is_split_as_before(bert, tmp_path):
    with_added(bert, tmp_path / "added", ["souplessness", *(f"spare{n}" for n in range(600)), "soupiness"], False)
    plain, added = (pretrained.describe(str(each), encoder=True)[1] for each in (bert, tmp_path / "added"))
    assert added.word("soupiness") == plain.word("soupiness")
    assert added.specials.unk not in added.word("soupiness").ids


def test_a_model_that_learnt_an_added_word_as_unknown_still_reads_it_so(bert, tmp_path):
    tokenizer = with_added(bert, tmp_path / "added", ["souplessness"])
    stored = Subwords(tokenizer.backend_tokenizer.to_str(), pretrained.describe(bert)[1].specials)
    assert stored.word("souplessness").ids == (tokenizer.unk_token_id,)


@pytest.mark.parametrize("target", ["rebel", "sel", "text2event"])
def test_markers_that_were_added_as_words_stay_markup(bart, tmp_path, target):
    event = "event", "meet", ("trigger", "a"), ("who", "b")
    records = [annotated("a b", ("relation", "knows", ("head", "a"), ("tail", "b")), event)]
    markers = list(blueprint_for(records, bart, target).target.symbols)
    tokenizer = with_added(bart, tmp_path / "added", markers)
    blueprint = blueprint_for(records, str(tmp_path / "added"), target)
    assert markers and not blueprint.target.symbols
    assert not set(blueprint.subwords.ids(" ".join(markers))) & set(tokenizer.convert_tokens_to_ids(markers))
