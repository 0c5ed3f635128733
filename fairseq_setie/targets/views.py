"""`views`: as `pointer`, but a relation may also be written `tail LABEL head`."""

from ..records import RELATION, Argument, Object
from ..sampling import Unit
from .grammar import either, one_of, sequence
from .pointer import Label, Pointer


class Views(Pointer):
    def sequences(self, units, orderings):
        orderings = list(orderings)[:3]
        turned = [Unit((*unit.head[2:], *unit.head[:2])) for unit in units]
        return list(dict.fromkeys(super().sequences(units, orderings) + super().sequences(turned, orderings)))

    def unit_pattern(self):
        patterns = []
        for (head, tail), labels in self.schema.by_roles(RELATION).items():
            label = one_of({Label(RELATION, label): self._ids[f"{RELATION} {label}"] for label in labels})
            patterns.append(sequence(self._argument(tail, RELATION), label, self._argument(head, RELATION)))
        return either(super().unit_pattern(), *patterns)

    def objects(self, units, text):
        for fields in units:
            (label,) = (field for field in fields if isinstance(field, Label))
            places = [field[0] for field in fields if isinstance(field, tuple)]
            places = places if fields[-1] is label else places[::-1]
            roles = self.schema.labels(RELATION)[label.name]
            yield Object(RELATION, label.name, tuple(Argument.at(text, *each) for each in zip(roles, places)))
