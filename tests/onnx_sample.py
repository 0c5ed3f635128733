"""Copies a released ONNX export to a new folder, and gives it seeded numbers for weights. It needs only numpy.

usage: python onnx_sample.py spans|tagger FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).with_name("released") / "3" / "onnx"
_MOST_WEIGHTS = 800_000


def filled(name, folder):
    shutil.copytree(SAMPLES / name, folder)
    numbers = np.random.RandomState(0).normal(scale=0.1, size=_MOST_WEIGHTS).astype("<f4")
    for graph in list(folder.glob("*.onnx")):
        numbers.tofile(f"{graph}.data")
    return folder


if __name__ == "__main__":
    filled(sys.argv[1], Path(sys.argv[2]))
