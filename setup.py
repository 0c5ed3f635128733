from itertools import chain
from pathlib import Path

from setuptools import find_packages, setup

DEPLOYMENT = {
    "serve": ["fastapi>=0.115", "prometheus-client>=0.20", "uvicorn>=0.30"],
    "pandas": ["pandas>=2.2"],
    "spacy": ["spacy>=3.8"],
    "ray": ["ray[data]>=2.50"],
}

setup(
    name="fairseq-setie",
    description="Generative information extraction with set learning, as a fairseq plugin",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.14",
    packages=find_packages(include=["fairseq_setie*"]),
    py_modules=["fairseq_setie_hook"],
    # Python runs a .pth file only if it lies beside the packages.
    package_data={"fairseq_setie": ["py.typed", "*/*.css", "*/*.html", "*/*.js", "../fairseq_setie_hook.pth"]},
    install_requires=[
        "fairseq-fixed==0.12.3.1",  # a port of upstream's last release, which does not import on Python 3.11 or later
        "filelock>=4.1",  # it must notice a lock file that was deleted
        "huggingface-hub>=1",
        "numpy>=1.26",
        "onnx>=1.18",
        "onnxruntime>=1.23",
        "onnxscript>=0.5",
        "python-Levenshtein>=0.25",
        "regex>=2024.4",
        "safetensors>=0.5",
        "sentencepiece>=0.2.2",
        "sentencex>=1.0.32",
        "tokenizers>=0.22,<1",  # version 1 has another interface
        "torch>=2.11",
        "tqdm>=4.66",
        "transformers>=5",
    ],
    extras_require={
        "retrieval": ["opensearch-py>=3", "tantivy>=0.26.2"],
        "arrow": ["pyarrow>=15"],
        **DEPLOYMENT,
        "bench": [
            "bm25s",
            "ctranslate2",
            "matplotlib",
            "numba>=0.68",
            "PyStemmer",
            "pytorch-crf",
            "sentence-transformers",
        ],
        "dev": [
            *chain(*DEPLOYMENT.values()),
            "import-linter",
            "ipykernel",
            "mypy",
            "nbclient",
            "playwright",
            "pyarrow",
            "pytest",
            "pytorch-crf",
            "ruff",
            "types-regex",
            "types-tqdm",
        ],
    },
    entry_points={
        "console_scripts": ["setie = fairseq_setie.cli:main"],
        "spacy_factories": ["setie = fairseq_setie.integrations.spacy:make_component"],
    },
)
