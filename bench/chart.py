"""Draws braid's speed, as a multiple of DuckDB's, in SVG."""

from results import Figures, ratio
from variations import WORKLOADS
from workloads import CORE

# The chart has no background, and each colour can be read on both white and black.
INK = "#767b84"
CORE_BAR = "#2f81f7"
VARIATION_BAR = "#1f9e89"

WIDTH = 720
BARS_LEFT = 120
BARS_WIDTH = 400
TOP = 56
ROW = 22


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{words}</text>'


def _bar(name: str, entry: Figures, top: int, unit: float) -> list[str]:
    speed = ratio(entry, "duckdb", "braid")
    colour = CORE_BAR if name in CORE else VARIATION_BAR
    seconds = f"{entry['braid']['seconds']:.2f} s against {entry['duckdb']['seconds']:.2f} s"
    baseline = top + 13
    return [
        _text(BARS_LEFT - 8, baseline, name, ' text-anchor="end"'),
        f'<rect x="{BARS_LEFT}" y="{top}" width="{speed * unit:.1f}" height="16" fill="{colour}"/>',
        _text(
            BARS_LEFT + max(speed, 1) * unit + 6, baseline, f"{speed:.1f}×", ' font-weight="bold"'
        ),
        _text(WIDTH - 4, baseline, seconds, ' text-anchor="end"'),
    ]


def draw_chart(entries: Figures) -> str:
    names = [name for name in WORKLOADS if name in entries and entries[name]["same"]]
    unit = BARS_WIDTH / max([1, *(ratio(entries[name], "duckdb", "braid") for name in names)])
    height = TOP + ROW * len(names) + 4
    title = "braid's speed as a multiple of DuckDB's"
    duckdb_x = BARS_LEFT + unit
    shapes = [_text(BARS_LEFT, 18, title, ' font-size="15" font-weight="bold"')]
    for row, name in enumerate(names):
        shapes += _bar(name, entries[name], TOP + ROW * row, unit)
    shapes += [
        f'<path d="M{duckdb_x:.1f} {TOP - 8}V{height}" stroke="{INK}" stroke-dasharray="3 3"/>',
        _text(duckdb_x, TOP - 14, "DuckDB", ' text-anchor="middle"'),
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"',
            f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">',
            f"<title>{title}</title>",
            *shapes,
            "</svg>\n",
        ]
    )
