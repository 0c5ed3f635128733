"""A whole target format in one file: each entity as `<entity> soup <is> dish`."""

from fairseq_setie import Argument, Object
from fairseq_setie.targets.grammar import one_of, phrase, sequence, span
from fairseq_setie.targets.text import Placer, TextTarget, copy
from fairseq_setie.targets.units import Unit


class Toy(TextTarget):
    kinds = ("entity",)

    def __init__(self, schema, tokenizer, noise=0.0):
        super().__init__(schema, tokenizer, noise)
        self.before, self.after = self.marker("<entity>", "entity"), self.marker("<is>", "is")
        self.labels = self.spelt(schema.entities)

    def units(self, objects, source, random):
        return [
            Unit(self.before + copy(item.arguments[0], source) + self.after + self.labels[item.label])
            for item in objects
        ]

    def unit_pattern(self):
        return sequence(phrase(self.before), span, phrase(self.after), one_of(self.labels))

    def objects(self, units, text):
        placer = Placer()
        for mentions, label in units:
            (role,) = self.schema.entities[label]
            yield Object("entity", label, (Argument.at(text, role, placer.first(label, mentions)),))
