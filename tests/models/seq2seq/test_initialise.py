import pytest
import torch
from tiny import annotated, config_for, untrained

from fairseq_setie.models.seq2seq.initialise import initialise
from fairseq_setie.targets.pointer import Pointer


def typed(*types):
    return annotated("a b", *(("relation", f"is_{type}", ("head", "a", type), ("tail", "b", type)) for type in types))


@pytest.mark.parametrize(("family", "target"), [("bart", "pointer"), ("bart", "rebel"), ("flan", "rebel")])
def test_a_new_schema_keeps_the_symbols_it_shares_and_describes_the_rest(backbones, family, target):
    old, new = (config_for([typed(*types)], backbones[family], target) for types in (["soup"], ["food", "soup"]))
    earlier, model = untrained(old, backbones[family]), new.kind.build(new)
    for parameter in earlier.parameters():
        parameter.data += torch.randn_like(parameter)
    initialise(model, earlier.state_dict(), new.tokenizer.size, new.target.symbols, list(old.target.symbols))

    def vector(model, config, type):
        index = list(config.target.symbols).index(
            f"type {type}" if isinstance(config.target, Pointer) else f"<type {type}>"
        )
        return (
            model.head.symbols[index]
            if isinstance(config.target, Pointer)
            else model.embedding[config.tokenizer.size + index]
        )

    assert torch.equal(vector(model, new, "soup"), vector(earlier, old, "soup"))
    assert torch.equal(vector(model, new, "food"), earlier.embedding[list(new.tokenizer.ids("food"))].mean(0))
    torch.testing.assert_close(model.decoder.state_dict(), earlier.decoder.state_dict())
