"""The JSON file in which the parts of the benchmark gather their figures."""

import json
import platform
import re
import sys
from pathlib import Path
from typing import Any

Figures = dict[str, Any]  # "setting", and for each part its entries by name


def describe_machine() -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = f"{len(models)} cores of an {models[0]}" if models else platform.machine()
    return f"{processor}, {platform.freedesktop_os_release()['PRETTY_NAME']}"


def load(path: Path) -> Figures:
    figures: Figures = json.loads(path.read_text()) if path.exists() else {}
    return figures


def check_setting(path: Path, setting: Figures) -> None:
    """Refuses to mix figures that cannot be compared."""
    for key, value in load(path).get("setting", {}).items():
        if setting.get(key, value) != value:
            sys.exit(
                f"{path} was measured with {key} = {value}, not {setting[key]};"
                " remove it, or name another file with --results"
            )


def merge(path: Path, part: str, entries: Figures) -> None:
    figures = load(path)
    figures.setdefault(part, {}).update(entries)
    path.write_text(json.dumps(figures, indent=1) + "\n")


def ratio(entry: Figures, over: str, under: str, figure: str = "seconds") -> float:
    return float(entry[over][figure] / entry[under][figure])
