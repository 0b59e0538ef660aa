from typing import Annotated

import typer


def command(
    name: Annotated[
        str | None, typer.Argument(help="Explain the parameters of this component alone.")
    ] = None,
) -> None:
    """Show the components, their parameters, the scenarios and the data sets."""
    from recommenders.components.errors import unknown
    from recommenders.components.family import Component, import_class
    from recommenders.components.settings import plain_name
    from recommenders.rerankers.tradeoff import GOALS
    from simulator.behaviour.agent_settings import AGENTS
    from simulator.data.named import NAMED
    from simulator.measures.collector import COLLECTORS
    from simulator.setup.catalogue import FAMILIES, parameters, scenario_summaries
    from weakties.cli.terminal import say, show_table

    families = FAMILIES | {"reranker.goal": GOALS} | {"record.collectors": COLLECTORS}
    if name is not None:
        own: type | None = import_class(name, object) if ":" in name else None
        if own and not issubclass(own, Component):
            families, own = {"agent": AGENTS}, AGENTS.find(own)
        name = name if own else plain_name(name)
        keys = [
            key
            for key, family in families.items()
            if (issubclass(own, family.base) if own else name in family.names())
        ]
        if not keys:
            raise unknown("component", name, {n for f in families.values() for n in f.names()})
        for key in keys:
            component = families[key].find(name)
            say(f"[{key}] {name}: {component.summary()}", "bold")
            if component.model_fields:
                show_table(["parameter", "default", "values", "meaning"], parameters(component), 4)
        return

    for key, family in families.items():
        rows = []
        for member in family.names():
            component = family.find(member)
            defaults = " ".join(f"{p.name}={_brief(p.default)}" for p in parameters(component))
            rows.append([member, component.summary(), defaults])
        show_table([key, "what it does", "parameters"], rows, 3)
    show_table(["scenario", "what it shows"], scenario_summaries().items(), 2)
    show_table(["data set", "what it holds"], [[n, data.summary] for n, data in NAMED.items()], 2)
    say("`weakties list NAME` explains a component's parameters.")


def _brief(default: str) -> str:
    return default if len(default) <= 24 else "…"
