import shutil

import pytest
import transformers
from tiny import annotated, config_for, reviews

from fairseq_setie import SetieError
from fairseq_setie.models.backbones import pretrained
from fairseq_setie.storage.config import load_config, save_config
from fairseq_setie.text.tokenizer import Tokenizer, train_sentencepiece


@pytest.mark.parametrize("family", ["bart", "t5"])
@pytest.mark.parametrize("word", ["</s>", "<pad>", "a<extra_id_0>", "\u200b"])
def test_text_is_never_markup_and_never_nothing(backbones, family, word):
    _, tokenizer = pretrained.describe(backbones[family])
    ids = set(tokenizer.word(word).ids)
    assert ids
    assert ids & set(tokenizer.reserved.values()) <= {tokenizer.specials.unk}


def test_sentencepiece_cuts_count_characters():
    tokenizer = Tokenizer.from_sentencepiece(train_sentencepiece((record.text for record in reviews()), 300))
    word = tokenizer.word("北京soup")
    assert word.ids[1] == tokenizer.specials.unk
    assert word.cuts[0] == (2, 2)
    assert max(word.ids) < tokenizer.specials.eos < tokenizer.specials.pad < tokenizer.size


def test_a_file_that_is_no_sentencepiece_model_is_refused():
    with pytest.raises(SetieError, match="--sentencepiece"):
        Tokenizer.from_sentencepiece(b"soup 12\n")


def with_added(backbone, folder, words, resize=True):
    hf_tokenizer = transformers.AutoTokenizer.from_pretrained(shutil.copytree(backbone, folder))
    hf_tokenizer.add_tokens(words)
    hf_tokenizer.save_pretrained(folder)
    if resize:
        model = transformers.AutoModel.from_pretrained(folder)
        model.resize_token_embeddings(len(hf_tokenizer), mean_resizing=False)
        model.save_pretrained(folder)
    return hf_tokenizer


@pytest.mark.parametrize("family", ["bart", "t5", "bert"])
def test_an_added_word_keeps_its_id_also_when_stored(backbones, bert, tmp_path, family):
    hf_tokenizer = with_added(backbones.get(family, bert), tmp_path / "added", ["souplessness"])
    config = config_for(reviews(), str(tmp_path / "added"))
    save_config(config, tmp_path / "config.json")
    expected = hf_tokenizer(" souplessness", add_special_tokens=False).input_ids
    assert expected[-1] == len(hf_tokenizer) - 1
    for tokenizer in config.tokenizer, load_config(tmp_path / "config.json")[0].tokenizer:
        assert list(tokenizer.word("souplessness").ids) == expected
        assert (
            tokenizer.specials.eos not in tokenizer.word(hf_tokenizer.convert_ids_to_tokens(tokenizer.specials.eos)).ids
        )


def test_an_added_word_without_an_embedding_is_split_as_before(bert, tmp_path):
    with_added(bert, tmp_path / "added", ["souplessness", *(f"spare{n}" for n in range(600)), "soupiness"], False)
    plain, added = (pretrained.describe(str(each), encoder=True)[1] for each in (bert, tmp_path / "added"))
    assert added.word("soupiness") == plain.word("soupiness")
    assert added.specials.unk not in added.word("soupiness").ids


def test_a_model_that_learnt_an_added_word_as_unknown_still_reads_it_so(bert, tmp_path):
    hf_tokenizer = with_added(bert, tmp_path / "added", ["souplessness"])
    stored = Tokenizer(hf_tokenizer.backend_tokenizer.to_str(), pretrained.describe(bert)[1].specials)
    assert stored.word("souplessness").ids == (hf_tokenizer.unk_token_id,)


@pytest.mark.parametrize("target", ["rebel", "sel", "text2event"])
def test_markers_that_were_added_as_words_stay_markup(bart, tmp_path, target):
    event = "event", "meet", ("trigger", "a"), ("who", "b")
    records = [annotated("a b", ("relation", "knows", ("head", "a"), ("tail", "b")), event)]
    markers = list(config_for(records, bart, target).target.symbols)
    hf_tokenizer = with_added(bart, tmp_path / "added", markers)
    config = config_for(records, str(tmp_path / "added"), target)
    assert markers and not config.target.symbols
    assert not set(config.tokenizer.ids(" ".join(markers))) & set(hf_tokenizer.convert_tokens_to_ids(markers))
