"""Prints the objects of each line of standard input: `python examples/extract.py MODEL < FILE`."""

import sys

from fairseq_setie import Extractor

for record in Extractor.load(sys.argv[1]).stream(line.rstrip("\n") for line in sys.stdin):
    print(record.text)
    for item in record.objects:
        print(f"    {item.score:.2f}  {item.label}:", " | ".join(str(argument.text) for argument in item.arguments))
