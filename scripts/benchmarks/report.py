"""The findings as JSON's plain types, and those as a table."""

import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from benchmarks.contest import Entry
from benchmarks.suite import Case

Fields = dict[str, Any]

_PACKAGES = ("exact-game-solver", "numba", "numpy", "bitbully", "chess", "open_spiel")
_ROW = "  {:<22}{:>11}{:>9}{:>16}{:>11}  {}"


def machine_fields() -> Fields:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return {"cpu": _cpu(), "cores": cores, "system": platform.system(), "versions": versions}


def _cpu() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def case_fields(case: Case, entries: list[Entry]) -> Fields:
    first = entries[0].best
    rows = [
        _entry_fields(entry, case.positions, first.seconds if first else 0) for entry in entries
    ]
    return {"case": case.name, "positions": case.positions, "contestants": rows}


def _entry_fields(entry: Entry, positions: int, baseline: float) -> Fields:
    fields = {"name": entry.contestant.name, "status": entry.status, "note": entry.note}
    if (best := entry.best) is None:
        return fields
    return fields | {
        "seconds": best.seconds / positions,
        "all_seconds": [run.seconds / positions for run in entry.runs],
        "ratio": best.seconds / baseline if baseline else None,
        "nodes": None if best.nodes is None else best.nodes // positions,
        "peak_bytes": best.peak_bytes,
        "answers": best.answers,
    }


def machine_text(machine: Fields) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    return f"{machine['cpu']}; cores: {machine['cores']}; {machine['system']}\n{versions}"


def case_text(case: Fields) -> str:
    if "missing" in case:
        return f"\n{case['suite']}: missing: {case['missing']}"
    mean = f" (mean of {case['positions']} positions)" if case["positions"] > 1 else ""
    heading = _ROW.format("", "time", "ratio", "nodes", "peak", "answer")
    rows = map(_row_text, case["contestants"])
    return "\n".join([f"\n{case['suite']}: {case['case']}{mean}", heading, *rows])


def _row_text(row: Fields) -> str:
    trouble = "" if row["status"] == "ok" else f"{row['status']}: {row['note']}"
    if "seconds" not in row:
        return f"  {row['name']:<22} {trouble}"
    seconds, answers = row["seconds"], row["answers"]
    return _ROW.format(
        row["name"],
        f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.2f} ms",
        "-" if row["ratio"] is None else f"{row['ratio']:.2f}",
        "-" if row["nodes"] is None else f"{row['nodes']:,}",
        "-" if row["peak_bytes"] is None else f"{row['peak_bytes'] >> 20:,} MB",
        trouble or (answers[0] if len(answers) == 1 else f"{len(answers)} values"),
    )
