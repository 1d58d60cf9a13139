"""An evaluation as one self-contained HTML page, with its episodes as CSV."""

import base64
import collections
import csv
import html
import io
import json
import statistics
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from fieldgym import agents
from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.task import TaskConfig
from fieldgym.evaluation.episodes import Episode, Evaluation
from fieldgym.evaluation.video import Recording, write_video
from fieldgym.io.atomic import require_writable, write_text
from fieldgym.io.errors import InputError
from fieldgym.viewing import gl

_PAGE, _ROWS = "report.html", "episodes.csv"
_VIDEO_SIZE, _VIDEO_FPS, _VIDEO_SECONDS = (640, 360), 10.0, 12.0  # longer episodes are sped up
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2833; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
.rate { font-size: 2.6rem; font-weight: 700; color: #16855b } .note { color: #5b6b7a }
table { border-collapse: collapse } th, td { text-align: left; padding: .25rem 1.4rem .25rem 0 }
th { border-bottom: 1px solid #b8c4ce } .pair { display: flex; flex-wrap: wrap; gap: 1rem; align-items: flex-start }
.pair > * { flex: 1 1 26rem; min-width: 0; max-width: 100% } pre { overflow: auto }
"""


def prepare(folder: Path) -> None:
    """Refuse now what would stop the report after the evaluation."""
    for name in (_PAGE, _ROWS):
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists: choose another folder for --report")
    require_writable(folder)
    gl.make_context(16, 16).free()


def write_report(folder: Path, evaluation: Evaluation, config: TaskConfig) -> Path:
    write_text(folder / _ROWS, _csv(evaluation))
    summary, episodes = evaluation.summary(), evaluation.episodes
    low, high = summary["interval"]
    failures = collections.Counter(
        (each.outcome, each.stage or "-") for each in episodes if each.outcome != "success"
    )
    failure_rows = [
        (*key, count, f"{count / len(episodes):.1%}") for key, count in failures.most_common()
    ]
    metric_rows = [
        (
            name,
            f"{mean:.4g}",
            f"{summary['success_metrics'][name]:.4g}"
            if name in summary["success_metrics"]
            else "-",
        )
        for name, mean in summary["metrics"].items()
    ]
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{html.escape(evaluation.task)}</title>',
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><style>{_STYLE}</style>',
        _tag("h1", evaluation.task),
        _tag(
            "p",
            "Policy {policy}, {difficulty}, {episodes} episodes, seed {seed}".format(**summary),
            "note",
        ),
        f'<p><b class="rate">{evaluation.success_rate:.1%}</b> success, 95% interval {low:.1%} to {high:.1%}</p>',
        _tag("h2", "Failures"),
        _table(("Cause", "Stage reached", "Episodes", "Share"), failure_rows)
        if failures
        else _tag("p", "None."),
        _tag("h2", "Means at the end of an episode"),
        _table(("Metric", "All episodes", "Successes"), metric_rows),
    ]
    commonest = next(iter(summary["failures"]), "")
    for title, outcome in (("A typical success", "success"), ("A typical failure", commonest)):
        if alike := [each for each in episodes if each.outcome == outcome]:
            middle = statistics.median_low(each.seconds for each in alike)
            parts += [
                _tag("h2", title),
                _replay(evaluation, config, next(e for e in alike if e.seconds == middle)),
            ]
    parts.append(
        f"<details><summary>Settings</summary>{_tag('pre', json.dumps(config.to_dict(), indent=2))}</details>"
    )
    write_text(folder / _PAGE, "\n".join([*parts, "</html>\n"]))
    return folder / _PAGE


def _replay(evaluation: Evaluation, config: TaskConfig, episode: Episode) -> str:
    face = Environment(evaluation.task, config=config, render_size=_VIDEO_SIZE)
    speed = max(episode.seconds / _VIDEO_SECONDS, 1.0)
    recording = Recording(
        face, agents.load(evaluation.policy, face, episode.seed), episode.seed, _VIDEO_FPS, speed
    )
    with tempfile.TemporaryDirectory() as folder:
        write_video(Path(folder) / "episode.mp4", recording.frames(), _VIDEO_FPS)
        video = _embedded("video/mp4", (Path(folder) / "episode.mp4").read_bytes())
    face.screen.close()
    caption = f"Episode seed {episode.seed}: {recording.outcome} after {recording.seconds:.1f} s, at {speed:.2g} x speed."
    plot = (
        f'<img alt="The signals of this episode" src="{_plot(recording.signals)}">'
        if len(recording.signals) > 1
        else ""
    )
    return f'{_tag("p", caption, "note")}<div class="pair"><video controls muted loop src="{video}"></video>{plot}</div>'


def _plot(signals: dict[str, list[float]]) -> str:
    """Signals against time. Those whose names end in the same unit share their axes."""
    from matplotlib.figure import Figure

    groups = collections.defaultdict(list)
    for name in signals:
        if name != "time":
            groups[name.rpartition(", ")[2]].append(name)
    figure = Figure(figsize=(6.4, 0.6 + 1.5 * len(groups)), dpi=110, layout="constrained")
    rows = figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0]
    for axes, names in zip(rows, groups.values(), strict=True):
        for name in names:
            axes.plot(signals["time"], signals[name], label=name.replace("$", r"\$"), linewidth=1.3)
        axes.legend(loc="upper left", fontsize=8, frameon=False)
        axes.grid(alpha=0.3)
    rows[-1].set_xlabel("time, s")
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return _embedded("image/png", picture.getvalue())


def _csv(evaluation: Evaluation) -> str:
    metrics = [name for name in evaluation.episodes[0].metrics if name != "stage"]
    rows: list[Sequence[object]] = [
        ("episode", "seed", "policy", "outcome", "stage", "return", "seconds", *metrics)
    ]
    for number, each in enumerate(evaluation.episodes):
        values = (each.metrics[name] for name in metrics)
        rows.append(
            (
                number,
                each.seed,
                evaluation.policy,
                each.outcome,
                each.stage,
                each.reward,
                each.seconds,
                *values,
            )
        )
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        else cell
    )


def _embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _tag(name: str, text: object, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f"<{name}{attribute}>{html.escape(str(text))}</{name}>"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        [_tag("th", cell) for cell in header],
        *([_tag("td", cell) for cell in row] for row in rows),
    ]
    return "<table>" + "".join(f"<tr>{''.join(line)}</tr>" for line in lines) + "</table>"
