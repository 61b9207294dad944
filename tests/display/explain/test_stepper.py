import ipywidgets as widgets
import pytest
from helpers.mining import EIGHT, letters

import fim_magics as fm
from fim_magics.display.explain.widget import Stepper


@pytest.fixture
def result():
    return fm.mine(letters(EIGHT), support=2, algorithm="apriori", explain=True)


def parts(widget):
    return [widget, *(part for child in getattr(widget, "children", ()) for part in parts(child))]


def controls(widget):
    (panel,) = (part for part in parts(widget) if "fim-steps" in part._dom_classes)
    kinds = (widgets.Button, widgets.IntSlider)
    return [part for part in parts(panel) if isinstance(part, kinds)]


def page(widget):
    return next(part.value for part in parts(widget) if "fim-slide" in part._dom_classes)


def test_buttons_and_slider_move_together_and_stop_at_the_ends(result):
    shown = Stepper(result.trace)
    previous, following, slider = controls(shown)
    assert (previous.disabled, following.disabled) == (True, False)
    following.click()
    assert (shown.step, slider.value) == (2, 2)
    assert "Pass 1: count the items" in page(shown)
    slider.value = shown.n_steps
    following.click()
    assert (shown.step, following.disabled) == (shown.n_steps, True)
    previous.click()
    assert "The result" in page(shown)


def test_the_step_can_be_set_from_python(result):
    shown = Stepper(result.trace)
    shown.step = 6
    assert "Prune the triples" in page(shown)
    with pytest.raises(fm.MiningError, match=r"no step 10\. Choose from 1 to 9"):
        shown.step = 10
    assert shown.step == 6


def test_the_still_of_a_stepper_is_the_worked_answer(result):
    assert Stepper(result.trace)._still().text == str(result.trace)


def test_closing_frees_every_widget(result):
    shown = Stepper(result.trace)
    shown.close()
    assert all(part.comm is None for part in parts(shown))


def test_a_trace_and_its_result_print_the_worked_answer(result):
    assert str(result.trace) in str(result)


def test_the_explorer_explains_the_settings_on_show(result):
    explorer = result.explore()
    assert "at least 2 baskets" in page(explorer)
    controls(explorer)[1].click()
    explorer.confidence = 0.9
    assert "Pass 1" in page(explorer)
    explorer.support = 3
    assert "Pass 1" in page(explorer)  # the step stays, so that a class can watch it change
    assert "falls short of 3" in page(explorer)
