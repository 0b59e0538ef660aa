import numpy as np
import pytest

from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings
from simulator.model import SocialNetwork


@pytest.fixture(scope="session", params=[True, False], ids=["directed", "undirected"])
def dataset(request):
    """Sparse enough that some users have no links."""
    synthetic = {"users": 3000, "links": 4}
    return load_dataset(DataSettings(synthetic=synthetic, directed=request.param))


@pytest.fixture
def build(dataset):
    """A model on `dataset`, after `run` steps, in which everyone with links gets a full list."""

    def model(run=0, **changes):
        scenario = {"seed": 1, "recommender": "random", "record": {"every": 1000}}
        built = SocialNetwork(scenario, dataset=dataset, **changes)
        for _ in range(run):
            built.step()
        return built

    return model


@pytest.fixture(scope="session")
def assert_drawn():
    """Checks that independent events came about as often as their chances say: within 4σ."""

    def check(happened, chances):
        chances = np.broadcast_to(chances, np.shape(happened))
        assert np.size(happened) >= 50
        deviation = np.sqrt((chances * (1 - chances)).sum())
        assert abs(np.sum(happened) - chances.sum()) <= 4 * deviation + 1e-6

    return check
