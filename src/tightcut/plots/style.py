"""The colours and the text conventions that all figures share."""

from typing import Any

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes
from numpy.typing import NDArray

BLUE, ORANGE, GREY, RED, INK = "#2a6fbb", "#e8872b", "#aab2bd", "#d1344b", "#1f2933"
_CATEGORIES = [BLUE, ORANGE, "#2f9e77", "#9467bd", "#d9b310", "#3cb4d4", "#8c564b", "#e377c2"]
_CATEGORIES += ["#6b7a1f", "#26356e"]
_LONGEST_LABEL = 22

# Names are never read as mathematics, whatever they hold and whatever the user's settings.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def category_colors(codes: NDArray[Any]) -> NDArray[np.float64]:
    """Return a colour for each code from 0, and grey for a negative one."""
    codes = np.asarray(codes)
    hues = np.stack([codes * 0.618 % 1, 0.45 + 0.2 * (codes % 3), 0.9 - 0.2 * (codes % 2)], axis=1)
    named = colors.to_rgba_array([*_CATEGORIES, GREY])[np.clip(codes, -1, len(_CATEGORIES) - 1), :3]
    return np.where((codes < len(_CATEGORIES))[:, None], named, colors.hsv_to_rgb(hues))


def count_of(count: int, noun: str) -> str:
    """Return "1 node" or "2 nodes"."""
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def short(name: Any) -> str:
    """Return a name as a label: on one line, and of bounded length."""
    text = "".join(c if c.isprintable() else "\ufffd" for c in str(name)[: _LONGEST_LABEL + 1])
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def finish(ax: Axes, title: str, xlabel: str = "", ylabel: str = "") -> None:
    """Give a chart its title, its labels and the common plain look."""
    ax.set_title(title, loc="left", fontsize=11, color=INK, **LITERAL)
    ax.set_xlabel(xlabel, fontsize=9, **LITERAL)
    ax.set_ylabel(ylabel, fontsize=9, **LITERAL)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(which="both", labelsize=8, color=GREY)
