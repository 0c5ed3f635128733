from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
import torch
from tiny import annotated, config_for, example_of, restricted, untrained

from fairseq_setie import Extractor, set_loss
from fairseq_setie.data.examples import LEFT_OUT, UNLEARNT, examples_of
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.calibration import Calibration
from fairseq_setie.models.generative import with_candidate_losses
from fairseq_setie.set_learning.sampling import Sampling

TOPICS, LABELS = {"soup": "food", "waiter": "service", "wine": "drinks"}, {"good": "POS", "cold": "NEG", "fine": "NEU"}


def review(thing, opinion, *topics):
    arguments = ("aspect", thing), ("opinion", opinion)
    quads = [("relation", LABELS[opinion], *arguments, {"topic": each}) for each in topics or [TOPICS[thing]]]
    return annotated(f"the {thing} was {opinion}", *quads)


@pytest.mark.parametrize(("target", "family"), [("spans", "bert"), ("pointer", "bart")])
def test_a_model_finds_a_combination_that_training_lacks_and_two_values_on_one_pair(request, target, family):
    unseen, *train = [review(*each) for each in product(TOPICS, LABELS)]
    train.append(double := review("menu", "good", "food", "drinks"))
    backbone = request.getfixturevalue(family)
    config = replace(restricted(config_for(train, backbone, target), train), calibration=Calibration(1.0, 0.3))
    model, examples = untrained(config, backbone), [example_of(record, config) for record in train]
    batch = config.kind.batch(config, [(each, Sampling().orderings(each.units, "")) for each in examples])
    optimizer = torch.optim.Adam(model.parameters(), 2e-3)
    for _ in range(50):
        log_probs, losses = with_candidate_losses(model(batch))
        loss = set_loss(log_probs.sum(1), batch.lengths, batch.sample_ids) + (0 if losses is None else losses)
        optimizer.zero_grad()
        loss.sum().backward()
        optimizer.step()
    found = Extractor(model, config, Decoding()).extract([unseen, double])
    assert [set(map(str, each.objects)) for each in found] == [set(map(str, each.objects)) for each in (unseen, double)]


def test_what_a_model_cannot_learn_is_counted(bert):
    config = config_for([review("soup", "good")], bert, "spans")
    (item,) = (record := review("soup", "good")).objects
    objects = [replace(item, attributes=each) for each in ({"topic": "food", "new": "x"}, {"topic": "new"}, {})]
    (example,) = examples_of(replace(record, objects=tuple(objects)), config, "", notes := Counter())
    assert example.objects == [item]
    assert +notes == {UNLEARNT: 1, LEFT_OUT + "an attribute's value, or absence, that training lacks": 2}
