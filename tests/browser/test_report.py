"""The report in a browser that has no network."""

import pytest
from browser.controls import expect
from browser.lab import screenshot
from helpers.explorer import ODD_NAMES
from helpers.shops import planted

import fim_magics as fm

NAMES = [ODD_NAMES[0], "</script><script>window.hacked=1</script><!--", *ODD_NAMES[1:7]]


@pytest.fixture
def report(chromium, tmp_path):
    result = fm.mine(planted(0, [NAMES[:2], NAMES[2:5], NAMES[5:]]), support=60, confidence=0.3)
    result.to_html(path := tmp_path / "report.html")
    with chromium.new_context(offline=True) as context:
        page, asked, errors = context.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        yield page, result
        assert (asked, errors, page.evaluate("window.hacked")) == ([path.as_uri()], [], None)


def test_the_rows_sort_and_follow_the_sliders_and_the_search(report):
    page, result = report
    count, first = page.locator("#rules .count"), page.locator("#rules tbody tr").first
    expect(count).to_contain_text(f"25 of {len(result.rules)} shown")
    page.locator("#rules").get_by_role("button", name="count").click()
    expect(first.locator("td").nth(2)).to_have_text(f"{result.rules.column('count').max()}")
    page.locator("#confidence").fill("60")
    page.locator("#support").fill("30")
    least = int(page.locator("#support + output").inner_text().partition("+")[0])
    narrowed = result.at(support=least, confidence=0.6)
    assert least > 60
    expect(count).to_contain_text(f"of {len(narrowed.rules)} shown")
    expect(page.locator("#itemsets .count")).to_contain_text(f"of {len(narrowed.itemsets)} shown")
    page.locator("#search").fill("</SCRIPT> <img")
    expect(first).to_contain_text(NAMES[0])
    expect(first).to_contain_text(NAMES[1])
    page.locator("#search").fill(f"{NAMES[1]}, {NAMES[0]}")
    expect(first).to_contain_text(NAMES[1])
    expect(page.locator("#highlights .fim-finding:visible")).to_have_count(1)


@pytest.mark.parametrize("width", [1100, 375, 360])
def test_it_fits_the_screen(report, width):
    page, _ = report
    page.set_viewport_size({"width": width, "height": 1400})
    screenshot(page, f"report-{width}")
    overflow = "e => e.scrollWidth - e.clientWidth"
    assert [page.locator(part).evaluate(overflow) for part in ("html", "#rules")] == [0, 0]
