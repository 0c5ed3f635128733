import logging

import pytest


@pytest.fixture(autouse=True)
def restore_logging():
    """`setie` and fairseq both set up logging for the whole process."""
    handlers = list(logging.root.handlers)
    yield
    logging.root.handlers = handlers


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    from tiny import make_backbone

    families = "bart", "t5", "flan", "mt5"
    return {family: make_backbone(tmp_path_factory.mktemp(family), family) for family in families}


@pytest.fixture(scope="session")
def bart(backbones):
    return backbones["bart"]


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    from tiny import ENCODERS, make_encoder

    return {family: make_encoder(tmp_path_factory.mktemp(family), family) for family in ENCODERS}


@pytest.fixture(scope="session")
def bert(encoders):
    return encoders["bert"]


@pytest.fixture
def setie(capsys):
    """Runs `setie` in this process, and returns its exit status, stdout and stderr."""
    from fairseq_setie.cli import main

    def call(*arguments):
        capsys.readouterr()
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return call
