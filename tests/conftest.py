import logging
import shutil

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


@pytest.fixture(scope="session")
def spans_model(tmp_path_factory):
    """The folder of an untrained model that finds entities and relations in any text, all with scores up to 0.5."""
    from dataclasses import replace

    from span_cases import config_of
    from tiny import make_encoder, untrained

    from fairseq_setie import storage
    from fairseq_setie.decoding.calibration import Calibration

    backbone, folder = make_encoder(tmp_path_factory.mktemp("bert"), "bert"), tmp_path_factory.mktemp("spans") / "model"
    config = replace(config_of("joint", backbone), calibration=Calibration(cutoff=0.05, slope=0.5))
    model = untrained(config, backbone)
    model.proposer.spans.classes.bias.data.fill_(0)
    storage.Stored(config, model.state_dict()).save(folder)
    return folder


@pytest.fixture
def setie(capsys):
    """Runs `setie` in this process, and returns its exit status, stdout and stderr."""
    from fairseq_setie.cli import main

    def call(*arguments):
        capsys.readouterr()
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return call


@pytest.fixture(scope="module")
def chromium():
    """A headless browser. It ends with the module, since Playwright keeps an event loop running in this thread."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    quiet = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --disable-gpu"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet.split())


@pytest.fixture
def tab(chromium):
    """A new Playwright `Page`. An exception in one of its scripts fails the test."""
    page, errors = chromium.new_page(viewport={"width": 1300, "height": 900}), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []
