"""The limits that Linux's control groups, v1 or v2, put on this process, as in a container.

A group is a folder. Its limits bind the groups inside it too, so the tightest on the way up counts.
"""

import contextlib
import functools
import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")
_V2 = ""  # Its one hierarchy names no controller.


def memory_headrooms() -> Iterator[int]:
    """The bytes left under each limit. Cached files count as free, since they can be dropped."""
    for group in _groups(_PROCESS, "memory"):
        stat = dict(map(str.split, _read(group / "memory.stat").splitlines()))
        used = sum(int(stat.get(name, 0)) for name in ("anon", "total_rss"))
        used += int(stat.get("total_shmem", stat.get("shmem", 0)))
        limits = (
            _read(group / "memory.max"),
            _read(group / "memory.high"),  # Beyond it, the group is slowed to a crawl.
            _read(group / "memory.limit_in_bytes"),
            stat.get("hierarchical_memory_limit", ""),  # From groups that a container cannot see.
        )
        yield from (int(limit) - used for limit in limits if limit.isdigit())


def cpu_quotas() -> Iterator[int]:
    """The cores that each quota could keep busy."""
    for group in _groups(_PROCESS, "cpu"):
        quota, _, period = _read(group / "cpu.max").partition(" ")
        if not quota:
            quota, period = _read(group / "cpu.cfs_quota_us"), _read(group / "cpu.cfs_period_us")
        if quota.isdigit() and period.isdigit():  # No quota is "max" or -1.
            yield math.ceil(int(quota) / int(period))


@functools.cache
def _groups(process: Path, controller: str) -> list[Path]:
    """The folders of a process's group and of those around it, as far as they are mounted."""
    paths: dict[str, PurePosixPath] = {}
    for line in _read(process / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), PurePosixPath(path))
    hierarchy = controller if controller in paths else _V2
    if hierarchy not in paths:
        return []

    groups = []
    for top, folder in _mounts(process, hierarchy):
        with contextlib.suppress(ValueError):  # This mount shows another branch.
            inner = paths[hierarchy].relative_to(top)
            groups += [folder / each for each in (inner, *inner.parents)]
    return groups


def _mounts(process: Path, hierarchy: str) -> Iterator[tuple[str, Path]]:
    """For each mount of a hierarchy: the group at its top, and that group's folder."""
    for line in re.findall(r".* - cgroup2? .*", _read(process / "mountinfo")):
        _, _, _, top, folder, *_, kind, _, options = line.split(" ")
        is_v1 = kind == "cgroup" and hierarchy in options.split(",")
        if is_v1 or (kind == "cgroup2" and hierarchy == _V2):
            yield top.replace(r"\134", "\\"), Path(folder)  # systemd's names hold backslashes.


def _read(path: Path) -> str:
    """Nothing, on a system or in a group that lacks the file."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
