"""A whole kind of model in one file: it tags each word from its first subword alone."""

from dataclasses import dataclass, replace

import torch

from fairseq_setie.models.backbones import pretrained
from fairseq_setie.models.kind import ModelKind, Recipe
from fairseq_setie.targets import Bio


@dataclass
class Words:
    """The words of a source are the orderings of `set_loss`, each one step long."""

    ids: torch.Tensor
    tags: torch.Tensor
    lengths: torch.Tensor
    sample_ids: torch.Tensor
    size: int


class Lookup(torch.nn.Embedding):
    def forward(self, words):
        ids, tags = words.ids.to(self.weight.device), words.tags.to(self.weight.device)
        return self.weight[ids].log_softmax(1).gather(1, tags[:, None])


class ToyKind(ModelKind):
    targets = {"toy": Bio}  # noqa: RUF012
    recipe = Recipe(negatives=False, orderings=False)

    def describe(self, backbone, target):
        return pretrained.describe(backbone, encoder=True)

    def build(self, config, dropout=0.0):
        return Lookup(config.vocabulary, 1 + 2 * len(config.target.labels))

    def initialise(self, model, config, backbone, earlier=None):
        torch.nn.init.zeros_(model.weight)

    def learning_rate(self, config):
        return 0.5

    def loss_inputs(self, config, sources, indices):
        rows = [
            (each.source.ids[position], tag, 1, number)
            for number, each in enumerate(sources.examples(indices))
            for position, tag in zip(each.source.starts, config.target.tags(each.objects, each.source), strict=True)
        ]
        return {"batch": Words(*torch.tensor(rows).T, size=len(indices)), "ntokens": len(rows)}

    def predict(self, model, config, records, decoding):
        def entities(source):
            tags = model.weight[[source.ids[position] for position in source.starts]].argmax(1).tolist()
            return [config.target.entity(source, at, at, tag // 2, 1.0) for at, tag in enumerate(tags) if tag % 2]

        windows = config.windowing.sources
        return [replace(each, objects=tuple(x for one in windows(each) for x in entities(one))) for each in records]
