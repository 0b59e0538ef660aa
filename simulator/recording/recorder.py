"""Running the collectors, and checking what they return."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from recommenders import InputError
from recommenders.components.errors import naming
from recommenders.components.family import is_ours
from simulator.measures.collector import Collector, Measure, Row, built_in_collectors
from simulator.measures.names import SEED, measure_of
from simulator.measures.users import user_table
from simulator.recording.tables import Tables

if TYPE_CHECKING:
    from simulator.state.model_state import ModelState

Reporters = Mapping[str, Callable[[Any], Any]]

# Sweeps and reports compute with these.
_RELIED_ON = {"links", "shown", "accepted", "organic", "unfollowed", "added"}


class Recorder:
    def __init__(self, model: "ModelState", reporters: Reporters, agent_reporters: Reporters):
        own = model.settings.record.collectors
        # A built-in collector that the scenario lists runs with the scenario's parameters.
        listed, kinds = {type(each): each for each in own}, built_in_collectors()
        self._collectors = [listed.get(k) or k() for k in kinds if k.is_default or k in listed]
        self._collectors += [each for each in own if type(each) not in kinds]
        self._reporters = reporters
        self.measures: dict[str, dict[str, Any]] = {}
        """The section, title and explanation of each measure that the run has."""
        row = self._collect(model)
        self.tables = Tables(list(row), agent_reporters)
        self._store(model, row)

    def record(self, model: "ModelState") -> None:
        """Add a row for the model's present step, unless it has one."""
        if self.tables.rows[-1]["step"] != model.steps:
            self._store(model, self._collect(model))

    def _store(self, model: "ModelState", row: dict[str, Any]) -> None:
        self.tables.add(model, row, user_table(model) if model.settings.record.users else None)

    def _collect(self, model: "ModelState") -> dict[str, Any]:
        row: dict[str, Any] = {"step": model.steps}
        # A user's own measure may take a built-in one's name, so a new release breaks none.
        replaceable: set[str] = set()

        def add(values: Row, section: str, measures: dict[str, Measure], is_own: bool) -> None:
            for column, value in values.items():
                if not column.strip():
                    raise InputError("a collector records a measure without a name. Give it one.")
                if column in row and not (is_own and column in replaceable):
                    raise InputError(f"two collectors record '{column}'. Give yours another name.")
                row[column] = value
                replaceable.discard(column)
                if not is_own and column not in _RELIED_ON:
                    replaceable.add(column)
                name = measure_of(column)[0]
                measure = Measure(*measures.get(name, (name, "")))
                self.measures[name] = {"section": section, **measure._asdict()}

        for collector in self._collectors:
            is_own = not is_ours(type(collector).__module__)
            with naming(f"the collector '{collector.name}'"):
                values = _values(collector, model)
            for column in values if model.steps and is_own else ():
                if column not in self.tables.model_vars:
                    raise InputError(
                        f"{type(collector).__name__} gives '{column}' at step {model.steps}, but "
                        "not at step 0. Give every column from the start, as NaN while there is "
                        "nothing to measure."
                    )
            add(values, collector.section, collector.measures, is_own)
        reported = {name: report(model) for name, report in self._reporters.items()}
        add(reported, Collector.section, {}, is_own=True)
        row.setdefault(SEED, model.settings.seed)
        return row


def _values(collector: Collector, model: "ModelState") -> Row:
    kind = type(collector)
    # Not inherited: a subclass may read more.
    if names := vars(kind).get("depends_on"):
        if not all(hasattr(model, name) for name in names):
            raise InputError(
                f"{kind.__name__}.depends_on must hold names of the model's attributes, "
                f'such as ("graph",), not {names!r}.'
            )
        values = model.reuse(collector.collect, *(getattr(model, name) for name in names))
    else:
        values = collector.collect(model)
    if not hasattr(values, "items") or not all(isinstance(name, str) for name, _ in values.items()):
        raise InputError(
            f"{kind.__name__}.collect must return a value for each column, "
            f'such as {{"stars": 3}}, not {values!r}.'
        )
    return dict(values.items())
