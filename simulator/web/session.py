"""One tab: its settings, its runs and what it looks at."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from recommenders import InputError
from simulator.data.writing import write_csv
from simulator.scenario import Scenario
from simulator.setup.scenario_file import to_toml
from simulator.web import controls, network
from simulator.web.charts import charts
from simulator.web.comparison import Comparison, Record
from simulator.web.one_hashtag import describe_hashtag
from simulator.web.one_user import describe_user
from simulator.web.story import story
from simulator.web.world import RUN, World

MOST_PINS = 4


class Session:
    """An action returns the parts of the page that it changed, by name."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._with_plain = True
        self._viewed = RUN
        self._pins: list[tuple[Scenario, Record]] = []
        self._focus = ("communities", "")
        self._is_broken = False
        self.comparison = Comparison(world, world.settings, self._with_plain)

    @property
    def can_step(self) -> bool:
        return self.comparison.run.running and not self._is_broken

    def show(self) -> dict[str, Any]:
        comparison = self.comparison
        return self._present() | {
            "about": self._world.describe(comparison.run.dataset),
            "controls": controls.sections(comparison.settings),
            "scene": network.scene(comparison.run, comparison.layout),
        }

    def step(self) -> dict[str, Any]:
        if not self.can_step:
            return {}
        # A step that fails leaves the runs out of step with each other.
        self._is_broken = True
        self.comparison.step()
        self._is_broken = False
        return self._present()

    def reset(self) -> dict[str, Any]:
        return self._restart(self.comparison.settings)

    def change(self, key: str, value: Any) -> dict[str, Any]:
        return self._restart(controls.changed(self.comparison.settings, key, value))

    def compare(self, with_plain: bool) -> dict[str, Any]:
        self.comparison.compare_with_plain(with_plain)
        self._with_plain = with_plain
        return self._present()

    def view(self, kind: str) -> dict[str, Any]:
        self._viewed = kind
        return self._present()

    def inspect(self, subject: str, query: str) -> dict[str, Any]:
        self._focus = subject, query
        return {"inspected": self._describe_focus()}

    def pin(self) -> dict[str, Any]:
        if len(self._pins) == MOST_PINS:
            raise InputError(f"{MOST_PINS} runs are pinned. Remove one first.")
        self._pins.append((self.comparison.settings, self.comparison.records()[0]))
        return self._present()

    def unpin(self, index: int) -> dict[str, Any]:
        del self._pins[index : index + 1]
        return self._present()

    def download(self, what: str) -> dict[str, Any]:
        name = self._world.name
        if what == "scenario":
            return {"file": (f"{name}.toml", to_toml(self.comparison.settings).encode())}
        table = self.comparison.run.metrics
        if what != "metrics":
            records = self._records()
            tables = pd.concat([r.metrics for r in records], keys=[r.title for r in records])
            what, table = "comparison", tables.reset_index(0, names=["run", "row"])
        with TemporaryDirectory() as folder:
            write_csv(table, file := Path(folder, "table.csv"))
            return {"file": (f"{name}-{what}.csv", file.read_bytes())}

    def _restart(self, settings: Scenario) -> dict[str, Any]:
        self.comparison = Comparison(self._world, settings, self._with_plain)
        self._is_broken = False
        return self.show()

    def _records(self) -> list[Record]:
        records = self.comparison.records()
        for number, (settings, record) in enumerate(self._pins, 1):
            apart = controls.differences(settings, self.comparison.settings) or "same settings"
            records.append(record._replace(kind="pin", title=f"Pin {number}: {apart}"))
        return records

    def _present(self) -> dict[str, Any]:
        comparison, records = self.comparison, self._records()
        if self._viewed not in comparison.models:
            self._viewed = RUN
        model = comparison.models[self._viewed]
        return {
            "progress": {
                "step": model.steps,
                "steps": comparison.settings.steps,
                "story": story(comparison, self._viewed),
                "runs": [{"kind": record.kind, "title": record.title} for record in records],
                "viewed": self._viewed,
                "withPlain": self._with_plain if comparison.is_reranked else None,
            },
            "frame": network.frame(model, comparison.layout.covering(model.graph)),
            "charts": list(charts(comparison.run, records).items()),
            "inspected": self._describe_focus(),
        }

    def _describe_focus(self) -> dict[str, Any]:
        subject, query = self._focus
        found: dict[str, Any] = {}
        if subject == "user":
            found = describe_user(self.comparison, self._viewed, query)
        elif subject == "hashtag":
            found = describe_hashtag(self.comparison, self._viewed, query)
        return {"subject": subject, **found}
