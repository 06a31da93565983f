"""The margins of a figure that goes into a file."""

from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest

from fastboot import plots
from fastboot.plots._axes import axes, finish, list_axes
from tests.report.cases import tuned


def long_names(ax):
    ax = list_axes(ax, [f"A WIDE NAME, WHICH IS THAT OF LEVEL {number}" for number in range(30)])
    for label in ("upper limit of chance", "moderate", "strong"):
        ax.plot([0, 250_000], [0, 29], label=label)
    return finish(ax, title="A title " * 12, xlabel="A label that is wider than the axes are")


def large_numbers(ax):
    axes(ax).plot([0, 3e7], [0, 4e9], label="a curve")
    return finish(ax, xlabel="x", ylabel="Two\nlines")


def second_scale(ax):
    ax = list_axes(ax, ["a", "b"])
    ax.secondary_yaxis("right").set_ticks([0, 1], ["0.816 (0.767 to 0.855)"] * 2)
    return finish(ax, xlabel="x")


def of_many_classes(plot):
    return lambda ax: plot(tuned("many"), ax)


@pytest.mark.parametrize(
    "draw",
    [
        long_names,
        large_numbers,
        second_scale,
        *map(of_many_classes, (plots.confusion_matrix, plots.mix_curve, plots.roc_curve)),
    ],
)
def test_the_lettering_is_on_the_figure_and_fills_it(draw):
    ax = draw(plots.file_axes())
    ax.figure.draw_without_rendering()
    # matplotlib's own measurement of all that is drawn, in inches. Text does not shrink exactly in proportion.
    slack = (ax.figure.get_tightbbox().extents - ax.figure.bbox_inches.extents) * [1, 1, -1, -1]
    assert (slack > -0.1).all()
    assert (slack < 0.15).all()
    parts = [ax.title, ax.xaxis.label, ax.yaxis.label]
    boxes = [part.get_window_extent() for part in parts if part.get_text()]
    boxes += [part.get_window_extent() for part in (ax.get_legend(), ax.patch) if part]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_a_figure_that_is_drawn_again_keeps_its_legend_in_place():
    ax = long_names(plots.file_axes())
    boxes = []
    for _ in range(2):
        ax.figure.draw_without_rendering()
        boxes.append(ax.get_legend().get_window_extent().extents)
    np.testing.assert_allclose(*boxes, atol=0.5)


def test_an_image_depends_neither_on_the_last_one_nor_on_the_users_style():
    first = plots.svg(plots.roc_curve, tuned())
    plots.svg(plots.confusion_matrix, tuned())
    with mpl.rc_context({"text.color": "white", "font.size": 30}):
        assert plots.svg(plots.roc_curve, tuned()) == first


def test_the_bars_under_an_effect_are_as_high_as_its_shares():
    explained = tuned()._drivers.movements.leading
    name, effect = next((name, each) for name, each in explained._effects.items() if not each.is_category)
    ax = plots.effect_curve(explained, plots.file_axes(), column=name)
    [bars] = (each for each in ax.collections if each.get_transform() == ax.get_xaxis_transform())
    [outline], is_common = bars.get_paths(), effect.shares > 0.2 * effect.shares.max()
    heights = outline.vertices[:, 1].max() * effect.shares / effect.shares.max()
    for factor, is_inside in ((0.95, True), (1.05, False)):
        tops = np.column_stack([effect.places, factor * heights])[is_common]
        assert (outline.contains_points(tops) == is_inside).all()
