"""The Solara application. Solara finds `Page` and `Layout` by name, and runs them for each tab."""

from collections.abc import Callable
from typing import Any

import reacton
import solara
from solara.components.title import Title

from simulator.web.widget import PageWidget
from simulator.web.world import World

served: list[World] = []
"""The one world, put here before the server starts."""


@reacton.component
def Page() -> Any:
    [world] = served
    widget = reacton.use_memo(lambda: PageWidget(world, height="100vh"), [])

    def close_with_the_tab() -> Callable[[], None]:
        return widget.close

    reacton.use_effect(close_with_the_tab, [])
    return solara.Div(children=[Title(f"{world.name} · weakties"), widget])


@reacton.component
def Layout(children: list[Any]) -> Any:
    """In place of Solara's own, which adds bars and margins."""
    return solara.Div(children=children)
