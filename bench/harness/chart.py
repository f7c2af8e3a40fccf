"""The races' speeds as an SVG of bars. It has no background, and its colours read on a light page and on a dark one."""

from collections.abc import Iterator

from .contenders import ROWCALL
from .goals import Figures
from .races import RACES

TITLES = {
    "throughput": "Prompts: rows a second",
    "agents": "Agents with three tool rounds: rows a second",
    "workflows": "Five-node workflows: nodes a second",
}
NAMES = {
    "embedded": "Rowcall, embedded",
    "cluster": "Rowcall, cluster",
    "bullmq": "BullMQ",
    "aiohttp": "aiohttp, storing nothing",
    "dbos": "DBOS",
    "langgraph": "LangGraph",
}
WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE = 680, 180, 420, 24
BLUE, GREY = "#2f81f7", "#767e89"


def lines(figures: Figures) -> Iterator[str]:
    for race in (race for race in TITLES if race in figures.races):
        nodes = RACES[race].work.nodes
        speeds = {name: figures.speed(race, name) * nodes for name in NAMES if figures.runs(race, name)}
        yield f'<text y="16" font-weight="bold">{TITLES[race]}</text>'
        for name, speed in speeds.items():
            width, colour = BAR_WIDTH * speed / max(speeds.values()), BLUE if name in ROWCALL else GREY
            yield (
                f'<text x="{LABEL_WIDTH - 8}" y="16" text-anchor="end">{NAMES[name]}</text>'
                f'<rect x="{LABEL_WIDTH}" y="3" width="{width:.1f}" height="17" rx="2" fill="{colour}"/>'
                f'<text x="{LABEL_WIDTH + width + 6:.1f}" y="16">{float(f"{speed:.3g}"):,.0f}</text>'
            )
        yield ""


def draw(figures: Figures) -> str:
    placed = [f'<g transform="translate(0 {at * LINE})">{line}</g>\n' for at, line in enumerate(lines(figures))][:-1]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {len(placed) * LINE}" '
        f'font-family="system-ui, sans-serif" font-size="14" fill="{GREY}" role="img">\n'
        f"<title>Rowcall's speed beside its peers</title>\n{''.join(placed)}</svg>\n"
    )
