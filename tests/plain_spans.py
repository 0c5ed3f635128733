"""The spans model's loss, computed for one source, one span, one pair and one step at a time."""

import math
from dataclasses import replace
from itertools import product

import torch
import torch.nn.functional as F

from fairseq_setie.compute.packing import Sources
from fairseq_setie.targets.rules import broken
from fairseq_setie.targets.spans import NO_LINK, Candidate, Tagged


def bucket(size):
    return min(23, size if size < 12 else min(size, 12 + int(3.5 * math.log(size / 12))))


def best(scores, forced, usual):
    ranked = sorted(scores, key=lambda each: (each not in forced, -float(scores[each].detach())))
    likely = sum(each in forced or scores[each] > -3 for each in scores)
    return ranked[: max(len(forced), min(max(likely, usual), usual + len(forced)))]


def cross_entropy(log_odds, gold):
    return -sum(F.logsigmoid(x if each in gold else -x) for each, x in log_odds.items())


def contact(one, other):
    return (
        3 if one == other else 2 if one[:2] == other[:2] else int(one.first <= other.last and other.first <= one.last)
    )


def is_legal(target, source, *candidates):
    """By the rules on objects, where the model has masks."""
    return not broken(target.parse(candidates, source), target.schema, target.schema.forbid)


def plain_scores(model, target, source, orderings):
    """The log-probability of each step of each ordering, and the loss of the candidates."""
    states, gold, usual = model.encoder(Sources.of([source.ids])), set(orderings[0]), 12 + len(source.starts) // 2
    ends = {end for each in gold for end in (each.head, each.tail)}
    log_odds, vectors = _spans(model.proposer.spans, target, source, states)
    loss, implicit = cross_entropy(log_odds, ends), {each for each in log_odds if each.first not in source.starts}
    kept = {each: log_odds[each] for each in best(log_odds, ends | implicit, usual)}
    alone = [each for each in kept if target.tags[each.tag].kind != "filler"]
    scores, vectors = ({Candidate(each, each): table[each] for each in alone} for table in (kept, vectors))
    if target.links:
        link_scores, link_vectors = _links(model.proposer, target, source, states, kept, gold, 8 * usual)
        loss, scores, vectors = loss + cross_entropy(link_scores, gold), scores | link_scores, vectors | link_vectors
    candidates = {each: (scores[each], vectors[each]) for each in best(scores, gold, usual)}
    steps = [
        [_step(model.generator, target, source, candidates, each[:at], pick) for at, pick in enumerate([*each, None])]
        for each in orderings
    ]
    return torch.stack([torch.stack(each) for each in steps]), loss


def plain_attribute_loss(model, target, example):
    source, scorer, terms = example.source, model.attributes, {}
    states = model.encoder(Sources.of([source.ids]))
    for item in example.objects if scorer else ():
        ends = item.arguments[0], item.arguments[item.kind == "relation"]
        head, tail = (source.cover(each.spans[0]) if each.spans else (source.own - 1,) * 2 for each in ends)
        ranges = zip(
            (head, tail, (min(head + tail), max(head + tail))), scorer.project(states).chunk(3, 1), strict=True
        )
        vector = F.gelu(sum(part[first : last + 1].amax(0) for (first, last), part in ranges))
        for name, values in target.schema.attributes_of(item.kind).items():
            logits = {}
            for value in values:
                words = [(item.kind, name, word) for word in (value or "").split()]
                shared = sum(
                    scorer.by_word[at] @ vector for at, word in enumerate(target.tagset.words) if word in words
                )
                logits[value] = scorer.by_value(vector)[target.tagset.values.index((item.kind, name, value))] + shared
            gold = item.attributes.get(name)
            terms[item.label, ends, name, gold] = torch.stack(list(logits.values())).logsumexp(0) - logits[gold]
    return sum(terms.values())


def _spans(scorer, target, source, states):
    places = {(source.own - 1, source.own - 1): 0}
    for (i, first), (j, last) in product(enumerate(source.starts), enumerate(source.ends)):
        if i == j or (i < j and len(source.text[slice(*source.span(first, last))].replace(" ", "")) <= target.width):
            places[first, last] = j - i + 1
    log_odds, vectors = {}, {}
    for (first, last), words in places.items():
        starts, ends, insides = scorer.project(states[first : last + 1]).chunk(3, 1)
        vector = F.gelu(starts[0] + ends[-1] + insides.amax(0) + scorer.widths[bucket(words)])
        for number, (tag, x) in enumerate(zip(target.tags, scorer.classes(vector), strict=True)):
            if tag in (target.tagset.explicit if words else target.tagset.implicit):
                log_odds[span := Tagged(first, last, number)] = x
                vectors[span] = vector + scorer.classes.embedding[number]
    return log_odds, vectors


def _links(proposer, target, source, states, kept, gold, usual):
    def fitting(head, tail):
        tags = target.tags[head.tag], target.tags[tail.tag]
        return [at for at, link in enumerate(target.links) if tags[0] in link.heads and tags[1] in link.tails]

    def side(span, half):
        inputs = states[span.first], states[span.last], proposer.spans.classes.embedding[span.tag]
        return scorer.ends(torch.cat(inputs)).chunk(2)[half]

    pairs = [pair for pair in product(kept, kept) if fitting(*pair)]
    pairs = [
        pair for pair in pairs if is_legal(target, source, *(Candidate(x, x) for x in pair if _is_entity(target, x)))
    ]
    both = {(head, tail): F.logsigmoid(kept[head]) + F.logsigmoid(kept[tail]) for head, tail in pairs}
    rough = {
        (head, tail): x + F.logsigmoid(kept[head]) / 1000 - math.log1p(abs(head.first - tail.first)) / 2
        for (head, tail), x in both.items()
    }
    scorer, log_odds, vectors = proposer.pairs, {}, {}
    for head, tail in best(rough, {each[:2] for each in gold if each.link != NO_LINK}, usual):
        context = scorer.context(states[min(head.first, tail.first) : max(head.last, tail.last) + 1]).amax(0)
        offset, is_explicit = tail.first - head.first, {head.first, tail.first} <= source.starts.keys()
        context = context + scorer.distances[24 + int(math.copysign(bucket(abs(offset)), offset)) if is_explicit else 0]
        one, other = side(head, 0), side(tail, 1)
        vector = F.gelu(scorer.mix(torch.cat([one, other, one * other, context])))
        for link in fitting(head, tail):
            is_reversed = target.links[link].symmetric and head[:2] > tail[:2]
            if is_legal(target, source, candidate := Candidate(head, tail, link)) and not is_reversed:
                log_odds[candidate] = scorer.classes(vector)[link] + both[head, tail]
                vectors[candidate] = vector + scorer.classes.embedding[link]
    return log_odds, vectors


def _is_entity(target, span):
    return target.tags[span.tag].kind == "entity"


def _step(generator, target, source, candidates, chosen, pick):
    summary = sum((generator.value(candidates[each][1]) for each in chosen), torch.zeros_like(generator.key.weight[0]))
    *query, end = generator.query(generator.state(summary / max(1, len(chosen)) ** 0.5))
    query, logits = torch.stack(query), {None: end}
    for candidate, (log_odds, vector) in candidates.items():
        if candidate not in chosen and all(_go_together(target, source, each, candidate) for each in chosen):
            effects = sum(_effect(generator, each, candidate) for each in chosen)
            logits[candidate] = log_odds + query @ generator.key(vector) / 8 + 10 * effects
    return logits[pick] - torch.stack(list(logits.values())).logsumexp(0)


def _go_together(target, source, one, other):
    """A symmetric label may be repeated among objects, but a model gives it only once."""
    objects = [item for each in (one, other) for item in target.parse([each], source)]
    return not broken(objects, replace(target.schema, symmetric=[]), target.schema.forbid)


def _effect(generator, one, other):
    kinds = 2 * (one.link != NO_LINK) + (other.link != NO_LINK)
    same_label = one.link == other.link and (one.link != NO_LINK or one.head.tag == other.head.tag)
    aligned = generator.aligned[kinds, contact(one.head, other.head), contact(one.tail, other.tail), int(same_label)]
    return aligned + generator.crossed[kinds, contact(one.head, other.tail), contact(one.tail, other.head)]
