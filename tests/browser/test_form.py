"""The form, on a question and from the Data tab."""

import random

import pandas as pd
from browser.controls import expect
from browser.lab import screenshot


def write_visits(path):
    dice, shelf = random.Random(0), ["tea", "jam", "<b>ham</b>", "whole milk", "rye bread", "eggs"]
    rows = [
        (1000 + buyer, f"2024-03-{day:02}", item, dice.choice(["food", "drink"]))
        for buyer in range(30)
        for day in dice.sample(range(1, 29), 3)
        for item in dice.sample(shelf, 3)
    ]
    pd.DataFrame(rows, columns=["Member", "Date", "Product", "Aisle"]).to_csv(path, index=False)


def test_a_question_is_answered_in_its_form(lab):
    write_visits(lab.folder / "visits.csv")
    output = lab.run("%mine visits.csv -o shop")
    form = output.locator(".fim-form")
    expect(form.locator(".fim-gives")).to_contain_text("90 baskets of 6 items")
    expect(output.get_by_text("stopped to ask")).to_be_visible()
    assert output.inner_text().count("%mine visits.csv") == 1
    expect(form.locator(".fim-cells").nth(2)).to_contain_text("<b>ham</b>")
    screenshot(lab.page, "the form of a question")

    form.locator(".fim-offers button").nth(1).click()
    expect(form.locator(".fim-gives")).to_contain_text("30 baskets")
    form.locator("select").nth(1).select_option(label="basket")
    line = "%mine visits.csv --layout long --basket Member --basket Date --item Product -o shop"
    expect(form.locator("code")).to_have_text(line)

    form.get_by_role("button", name="Mine").click()
    expect(output.locator(".fim-head")).to_contain_text("Product by Member + Date")
    expect(output.locator(".fim-form")).to_have_count(0)
    assert lab.value("shop.n_baskets") == 90
    assert "90 baskets" in str(lab.saved_outputs(1)[1])


def test_a_wrong_guess_is_mended_from_the_data_tab(lab):
    write_visits(lab.folder / "visits.csv")
    output = lab.run("%mine visits.csv --basket Member --item Product")
    output.get_by_role("button", name="Data").click()
    output.get_by_role("button", name="Change how it is read").click()
    form = output.locator(".fim-form")
    form.locator("select").nth(3).select_option(label="item")
    expect(form.locator(".fim-gives")).to_contain_text("30 baskets of 2 items")
    screenshot(lab.page, "the form of the data tab")
    form.get_by_role("button", name="Mine").click()
    expect(output.locator(".fim-head")).to_contain_text("Aisle by Member")
    expect(output.locator(".fim-command code")).to_contain_text("--basket Member --item Aisle")
