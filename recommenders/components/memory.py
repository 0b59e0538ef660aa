"""Refusing, before it starts, a job that cannot fit."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

from recommenders.components.errors import InputError

PROCESS = Path("/proc/self")


def require_memory(needs: Mapping[str, float]) -> None:
    """`needs` has bytes under what to do about them, such as `Lower reranker.pool`."""
    total = sum(needs.values())
    limit, whose = min([shared_limit(), *_own_limits()])
    if total > limit:
        remedy = max(needs, key=needs.__getitem__)
        raise InputError(
            f"this needs about {in_gib(total)} of memory, and {whose} {in_gib(limit)}. {remedy}."
        )


def in_gib(size: float) -> str:
    return f"{size / 2**30:,.{0 if size >= 10 * 2**30 else 1}f} GiB"


def shared_limit() -> tuple[int, str]:
    """The bytes that this process and its workers have between them, and who says so."""
    limits = [(limit, "the container or batch job may use") for limit in _group_limits(PROCESS)]
    return min([(psutil.virtual_memory().total, "the machine has"), *limits])


def _own_limits() -> Iterator[tuple[int, str]]:
    for name, flag in (("RLIMIT_AS", "-v"), ("RLIMIT_DATA", "-d")):
        if (
            hasattr(psutil, name)
            and (soft := psutil.Process().rlimit(getattr(psutil, name))[0]) > 0
        ):
            yield soft, f"`ulimit {flag}` allows"


@cache
def _group_limits(process: Path) -> list[int]:
    """Those of the process's control group and of each above it, in version 1 or 2."""
    limits = []
    for folder in _group_folders(process):
        for name in ("memory.max", "memory.limit_in_bytes", "memory.stat"):
            # Version 1 also tells of the groups above, which a container cannot see.
            found = re.search(r"^(?:hierarchical_memory_limit )?(\d+)$", _read(folder / name), re.M)
            limits += [int(found[1])] if found else []
    return limits


def _group_folders(process: Path) -> Iterator[Path]:
    groups: dict[str, PurePosixPath] = {}
    for controllers, group in re.findall(r"^\d+:([^:]*):(.*)$", _read(process / "cgroup"), re.M):
        groups |= dict.fromkeys(controllers.split(","), PurePosixPath(group))
    mounts = r"^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$"
    for root, mount, kind, options in re.findall(mounts, _read(process / "mountinfo"), re.M):
        # Version 2 has one hierarchy, which names no controller.
        controller = "" if kind == "cgroup2" else "memory"
        if controller in groups and controller in ["", *options.split(",")]:
            # A container has its own group mounted, and not the whole hierarchy.
            with suppress(ValueError):
                below = groups[controller].relative_to(_unescaped(root))
                yield from (Path(_unescaped(mount), each) for each in (below, *below.parents))


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)


def _read(file: Path) -> str:
    """Empty where there is no such file, as on any system but Linux."""
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:
        return ""
