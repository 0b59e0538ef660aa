"""Refusing, before it starts, a job that cannot fit."""

from collections.abc import Mapping

import psutil

from recommenders.components.errors import InputError


def require_memory(needs: Mapping[str, float]) -> None:
    """`needs` has bytes under what to do about them, such as `Lower reranker.pool`."""
    total, installed = sum(needs.values()), psutil.virtual_memory().total
    if total > installed:
        remedy = max(needs, key=needs.__getitem__)
        raise InputError(
            f"this needs about {total / 2**30:,.0f} GiB of memory, and the machine has "
            f"{installed / 2**30:,.0f}. {remedy}."
        )
