"""The findings open, and an item's name leads to its page."""

from browser.controls import button, expect, rows
from helpers.shops import regulars


def test_from_a_highlight_to_an_item_and_on_to_its_rules(lab):
    regulars(n_customers=100).to_csv(lab.folder / "regulars.csv", index=False)
    output = lab.run("%mine regulars.csv")
    first = output.locator(".fim .fim-finding").first
    expect(first.get_by_text("Jan 2023")).to_be_hidden()
    first.locator("summary").click(position={"x": 6, "y": 8})
    expect(first.get_by_text("Jan 2023")).to_be_visible()
    output.locator(".fim [data-fim-item]", has_text="kit 3").first.click()
    expect(output.locator(".fim-sales")).to_contain_text("kit 3 is in")
    output.locator(".fim-item [data-fim-item]", has_text="kit 1").first.press("Enter")
    expect(output.locator(".fim-sales")).to_contain_text("kit 1 is in")
    button(output, "Show its rules").click()
    expect(rows(output).first).to_contain_text("kit 1")
    expect(output.locator(".fim-command")).to_contain_text('--contains "kit 1"')
    button(output, "Reset").click()
    expect(output.locator(".fim-command code")).to_have_text("%mine regulars.csv")
    lab.page.set_viewport_size({"width": 700, "height": 1200})
    tops = output.locator(".fim-tabs button").evaluate_all("all => all.map(b => b.offsetTop)")
    assert (len(tops), len(set(tops))) == (8, 1)


def test_an_itemset_leads_to_the_steps_of_its_rules(lab):
    output = lab.run("%%mine -s 2 --algorithm apriori --explain\n{a,b,c} {a,b,c} {a,b} {a,d} {a,d}")
    output.locator(".fim-tabs button", has_text="Itemsets").click()
    row = rows(output).filter(has_text="d").last
    row.click(position={"x": 6, "y": 8})
    output.get_by_role("link", name="Step through its rules").locator("visible=true").click()
    expect(output.locator(".fim-words")).to_contain_text("here {a, d}")
    output.locator(".fim-steps select").select_option(label="{a, b, c}")
    expect(output.locator(".fim-words")).to_contain_text("here {a, b, c}")
