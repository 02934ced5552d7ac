"""A report as one HTML page, with its charts in inline SVG."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from sitekind.scoring.report import Report
from sitekind.scoring.scores import LabelScores
from sitekind.scoring.sections import Section, sections

_TABLE_ROWS = 300
_MATRIX_LABELS = 25

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>sitekind report</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin: 1.8rem 0 .5rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem 1.2rem .2rem 0; text-align: left; border-bottom: 1px solid #e5e5e5 }
.scroll { max-height: 24rem; overflow: auto }
.charts { display: flex; flex-wrap: wrap; gap: 0 3rem }
.matrix td { min-width: 2.2rem; padding: .35rem .2rem; text-align: center }
.matrix thead th { writing-mode: vertical-rl; rotate: 180deg; padding: .5rem .3rem; border: 0 }
svg { width: 24rem; max-width: 100%; font-size: 11px }
</style>
<h1>sitekind report</h1>
"""


def as_html(report: Report) -> str:
    parts = [_table(section) for section in sections(report)]
    if label := report.label:
        parts.insert(2, f'<div class="charts">{_charts(label)}</div>\n{_matrix(label)}')
    return _PAGE + "\n".join(parts) + "\n</html>\n"


def _table(section: Section) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    rows = "".join(line(row, "td") for row in section.rows[:_TABLE_ROWS])
    more = len(section.rows) - _TABLE_ROWS
    return (
        f'<h2>{escape(section.title)}</h2><div class="{"scroll" * bool(section.header)}">'
        f"<table>{line(section.header, 'th')}{rows}</table></div>"
    ) + f"<p>The JSON report has {more:,} more.</p>" * (more > 0)


def _matrix(scores: LabelScores) -> str:
    """The labels with the most rows, shaded by the share of each true label's rows."""
    sizes = Counter({each.label: each.rows for each in scores.classes})
    labels = [label for label, _ in sizes.most_common(_MATRIX_LABELS)]
    counts = {(each.label, each.guess): each.rows for each in scores.confusions}
    lines = []
    for label in labels:
        row = [counts.get((label, guess), 0) for guess in labels]
        cells = ""
        for count in (*row, sizes[label] - sum(row)):
            share = count / max(1, sizes[label])
            style = f"background:rgb(23 94 176/{share:.2f})" + ";color:#fff" * (share > 0.55)
            cells += f'<td style="{style}">{count or ""}</td>'
        lines.append(f"<tr><th>{escape(label[:40])}</th>{cells}</tr>")
    header = "".join(f"<th>{escape(label[:40])}</th>" for label in ("", *labels, "(other or none)"))
    return (
        "<h2>Confusion matrix</h2><p>True labels run down, and best guesses across.</p>"
        f'<table class="matrix"><thead><tr>{header}</tr></thead>{"".join(lines)}</table>'
    )


def _charts(scores: LabelScores) -> str:
    bins = [
        (each.confidence, each.accuracy, 2 + 9 * each.share**0.5) for each in scores.reliability
    ]
    curve = [(each.share, each.accuracy, 0.0) for each in scores.coverage]
    lowest = int(10 * min((y for _, y, _ in curve), default=0) - 0.1) / 10
    return _chart("Reliability diagram", "confidence", "accuracy", bins, 0, diagonal=True) + _chart(
        "Precision against coverage", "share of rows answered", "precision", curve, lowest
    )


def _chart(
    title: str,
    across: str,
    up: str,
    points: Sequence[tuple[float, float, float]],
    lowest: float,
    diagonal: bool = False,
) -> str:
    """A line through points, each with its radius. Both axes end at 1."""

    def place(x: float, y: float) -> tuple[str, str]:
        return f"{50 + 260 * x:.1f}", f"{210 - 200 * (y - lowest) / (1 - lowest):.1f}"

    shapes = ['<path d="M50 210L310 10" stroke="#888" stroke-dasharray="4"/>'] * diagonal
    for tick in (step / 5 for step in range(6)):
        x, y = place(tick, level := lowest + tick * (1 - lowest))
        shapes.append(
            f'<path d="M{x} 10V210M50 {y}H310" stroke="#e5e5e5"/>'
            f'<text x="{x}" y="225" text-anchor="middle">{tick:.1f}</text>'
            f'<text x="44" y="{y}" dy="4" text-anchor="end">{level:.2f}</text>'
        )
    line = " ".join(",".join(place(x, y)) for x, y, _ in points)
    shapes.append(f'<polyline points="{line}" fill="none" stroke="#175eb0" stroke-width="2"/>')
    shapes += [
        '<circle cx="{}" cy="{}" r="{:.1f}" fill="#175eb0"/>'.format(*place(x, y), radius)
        for x, y, radius in points
    ]
    return (
        f'<div><h2>{title}</h2><svg viewBox="0 -4 325 252" role="img" aria-label="{title}">'
        f'{"".join(shapes)}<text x="180" y="242" text-anchor="middle">{across}</text>'
        f'<text transform="translate(12 110) rotate(-90)" text-anchor="middle">{up}</text>'
        "</svg></div>"
    )
