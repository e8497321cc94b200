"""A figure to play with: every setting is drawn beforehand, and sliders choose among them.

The output is plain HTML that holds its own images, so it needs no kernel and no network. It
starts as a still figure, and its script swaps that for the sliders, on a screen only.
"""

import base64
import io
import json
from collections.abc import Callable, Mapping, Sequence
from html import escape
from itertools import product

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from reprolib.checks import plots
from reprolib.checks.display import Cell, number, say

WIDTH, DPI = 4.4, 160  # in inches, so that the lettering is legible on a phone

STYLE = """<style>
.sliders img { width: 100%; background: white; }
.sliders .still { display: flex; flex-wrap: wrap; gap: 0 1rem; }
.sliders .still > div { flex: 1 1 14rem; max-width: 30rem; break-inside: avoid; }
.sliders .player { display: none; max-width: 30rem; }
.sliders label { display: block; margin: 0; }
.sliders input { display: block; width: 100%; height: 2rem; accent-color: #0072B2; }
.sliders input:focus-visible { outline-offset: -3px; }
@media screen {
  .sliders.live .still { display: none; }
  .sliders.live .player { display: block; }
}
</style>"""

SCRIPT = """<script>
document.querySelectorAll(".sliders:not(.live)").forEach(figure => {
  const {sliders, frames} = JSON.parse(figure.dataset.figure);
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const player = add(figure, "div", {className: "player"});
  const image = add(player, "img", {alt: figure.querySelector("img").alt});
  const inputs = sliders.map(({name, values, start}) => {
    const label = add(player, "label", {textContent: name + ": "}), shown = add(label, "b");
    const input = add(label, "input", {type: "range", max: values.length - 1, value: start});
    input.autocomplete = "off";  // or the Back button would move it, and raise no event
    input.setAttribute("aria-label", name);
    input.addEventListener("input", show);
    return {input, shown, values};
  });
  const reading = add(player, "p", {role: "status"});
  function show() {
    for (const {input, shown, values} of inputs) {
      input.setAttribute("aria-valuetext", shown.textContent = values[input.value]);
    }
    const frame = frames[inputs.reduce((k, each) => k * each.values.length + +each.input.value, 0)];
    image.src = "data:image/png;base64," + frame.image;
    reading.textContent = frame.reading;
  }
  show();
  figure.classList.add("live");
});
</script>"""


def _png(canvas: FigureCanvasAgg) -> str:
    """The figure as a PNG of few colours, for its small size, in base 64."""
    canvas.draw()
    pixels, file = Image.fromarray(np.asarray(canvas.buffer_rgba())), io.BytesIO()
    pixels.convert("RGB").quantize(32, Image.Quantize.FASTOCTREE).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _in_words(value: Cell) -> str:
    return value if isinstance(value, str) else number(value)


def show(
    draw: Callable[..., str],
    sliders: Mapping[str, Sequence[Cell]],
    *,
    stills: Sequence[Sequence[Cell]],
    caption: str,
    alt: str,
    rows: int = 1,
    height: float = 3.0,
) -> None:
    """Show a figure with a slider for each named list of numbers or words in ``sliders``.

    ``draw(axes, *values)`` draws one setting on ``rows`` cleared axes, each ``height`` inches
    tall, and returns a sentence of plain text that says what it shows. The settings in ``stills``
    stand in for the sliders in print and where no script runs. The sliders start at the first,
    which also fixes the margins. ``caption`` and ``alt`` are as in :func:`plots.show`.
    """
    from IPython.display import display

    lists = [list(values) for values in sliders.values()]
    settings, kept = list(product(*lists)), [tuple(still) for still in stills]
    if not kept or not set(kept) <= set(settings):
        raise ValueError(f"stills must list settings, each with one value of {', '.join(sliders)}")

    fig, axes = plots.figure(rows=rows, height=height)
    fig.set(figwidth=WIDTH, dpi=DPI, facecolor="white")
    canvas, frames, metadata = FigureCanvasAgg(fig), {}, None
    for setting in dict.fromkeys([kept[0], *settings]):
        for ax in fig.axes:
            ax.clear()
        reading = draw(axes, *setting)
        frames[setting] = {"image": _png(canvas), "reading": reading}
        fig.set_layout_engine("none")  # so that the axes hold still under a moving slider
        metadata = metadata or plots.vector(fig)

    def still(setting: tuple[Cell, ...]) -> str:
        where = "; ".join(f"{k}: {_in_words(v)}" for k, v in zip(sliders, setting, strict=True))
        return (
            f'<div><img src="data:image/png;base64,{frames[setting]["image"]}" alt="{escape(alt)}">'
            f"<p><b>{escape(where)}.</b> {escape(frames[setting]['reading'])}</p></div>"
        )

    controls = [
        {"name": name, "values": list(map(_in_words, values)), "start": values.index(start)}
        for name, values, start in zip(sliders, lists, kept[0], strict=True)
    ]
    data = json.dumps({"sliders": controls, "frames": [frames[each] for each in settings]})
    html = (
        f'{STYLE}<div class="sliders" data-figure="{escape(data)}">'
        f'<div class="still">{"".join(map(still, kept))}</div></div>{SCRIPT}'
    )
    bundle = {"text/html": html, "image/png": frames[kept[0]]["image"], "text/plain": alt}
    display(bundle, metadata=metadata, raw=True)
    say(f"**Figure.** {caption}")
