"""The Solara application. Solara finds `Page` and `Layout` by name, and runs them for each tab."""

from collections.abc import Callable
from typing import Any

import solara

from simulator.web.widget import PageWidget
from simulator.web.world import World

served: list[World] = []
"""The one world, put here before the server starts."""


@solara.component
def Page() -> Any:
    [world] = served
    widget = solara.use_memo(lambda: PageWidget(world, height="100vh"), [])

    def close_with_the_tab() -> Callable[[], None]:
        return widget.close

    solara.use_effect(close_with_the_tab, [])
    return solara.Div(children=[solara.Title(f"{world.name} · weakties"), widget])


@solara.component
def Layout(children: list[Any]) -> Any:
    """In place of Solara's own, which adds bars and margins."""
    return solara.Div(children=children)
