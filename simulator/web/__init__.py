"""The page on which a network can be watched as it grows: in Solara's server, or in a notebook."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simulator.setup.scenario_file import Source
    from simulator.web.widget import PageWidget


def page(
    scenario: "Source" = None, changes: dict[str, Any] | None = None, **data: Any
) -> "PageWidget":
    """The page, for a notebook to show.

    `data` is `graph`, `posts`, `users` or `test_edges` in memory, as `SocialNetwork` takes them.
    With neither a scenario nor data, it is `quickstart`.
    """
    from simulator.web.widget import PageWidget
    from simulator.web.world import World

    if scenario is None and not data:
        scenario = "quickstart"
    return PageWidget(World(scenario, changes, **data))
