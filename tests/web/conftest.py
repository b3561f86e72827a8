import pytest

from legibly import batch
from legibly.score.predictor import Predictor
from legibly.web.score import scoring_app
from legibly.web.server import Server


@pytest.fixture(scope="module")
def pool():
    with batch.Processes(1) as processes:
        yield processes


@pytest.fixture(scope="module")
def service(pool):
    with Server(scoring_app(pool, Predictor(), capacity=4)) as server:
        yield server
