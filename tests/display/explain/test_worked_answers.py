"""The worked answers of textbook exercises, as a student reads them."""

import re

import pytest
from helpers.mining import EIGHT, EXACT, LESKOVEC, letters, random_baskets

import fim_magics as fm
from fim_magics.display.explain.deck import slides_of, static_block
from fim_magics.display.explain.drawing import BAD, GOOD, UNUSED

pytestmark = pytest.mark.usefixtures("both_ways")

HAN = ["facdgimp", "abcflmo", "bfhjo", "bcksp", "afcelpmn"]


def traced(algorithm, baskets=EIGHT, support=3, **options):
    baskets = letters(baskets)
    return fm.mine(baskets, support=support, algorithm=algorithm, explain=True, **options).trace


def slide(trace, title):
    return next(slide for slide in slides_of(trace) if slide.title == title)


def rows(slide):
    """The cells of its tables, with {a, b} written as ab."""
    text = re.sub(r"\{(.*?)\}", lambda match: match[1].replace(", ", ""), slide.tables.text)
    return [re.split(r"  +", line.replace("\xa0", " ")) for line in text.splitlines()[1:]]


def where(slide, verdict):
    return {row[0] for row in rows(slide) if row[-1] == verdict}


def painted(slide, look):
    """The labels in the picture's boxes of one look, which the legend follows."""
    box = f'fill="{look.colour}" fill-opacity="{look.fill}"[^>]*></rect><text[^>]*>([a-z]+)<'
    return set(re.findall(box, slide.picture.inline())) - {"frequent", "maximal"}


def product(first, second):
    return (ord(first) - 96) * (ord(second) - 96)


def test_the_answer_lists_each_itemset_with_its_count():
    assert rows(slide(traced("apriori", LESKOVEC), "The result")) == [
        ["1", "b: 6, c: 5, j: 4, m: 5"],
        ["2", "bc: 4, bm: 4, cj: 3"],
    ]


def test_apriori_names_the_subset_that_prunes_a_set():
    trace = traced("apriori", support=2)
    assert ["abd", "ab + ad"] in rows(slide(trace, "Join: make the triples"))
    assert rows(slide(trace, "Pass 3: count the triples")) == [
        ["abc", "1", "too rare"],
        ["abd", "–", "pruned by bd"],
        ["abe", "–", "pruned by be"],
        ["acd", "1", "too rare"],
        ["ace", "–", "pruned by ce"],
        ["ade", "–", "pruned by de"],
    ]


def test_the_lattice_has_three_colours():
    result = slide(traced("apriori", support=2), "The result")
    assert painted(result, GOOD) == {*"abcde", "ab", "ac", "ad", "ae", "bc", "cd"}
    assert painted(result, BAD) == {"bd", "be", "ce", "de", "abc", "acd"}
    assert len(painted(result, UNUSED)) == 31 - 11 - 6


def test_pcy_buckets_bitmap_and_candidates():
    trace = traced("pcy", buckets=5, hash=product)
    bitmap = rows(slide(trace, "Shrink the counts to a bitmap"))
    assert [row[2] for row in bitmap] == list("32632")
    assert [row[3] for row in bitmap] == list("10110")
    choice = slide(trace, "Choose the candidate pairs")
    assert where(choice, "candidate") == {"ab", "ac", "bd", "cd"}
    assert "saves 2 of the 6 pairs" in choice.words


def test_a_candidate_in_no_basket_is_still_a_candidate():
    trace = traced("pcy", ["ab", "ab", "c", "c"], support=2, buckets=1)
    assert where(slide(trace, "Choose the candidate pairs"), "candidate") == {"ab", "ac", "bc"}
    assert ["ac", "0", "too rare"] in rows(slide(trace, "Pass 2: count the pairs"))


def test_multistage_hashes_again_only_what_passed():
    trace = traced("multistage", buckets=5, hash=product)
    again = slide(trace, "Pass 2: hash the remaining pairs again")
    assert [row[0] for row in rows(again)] == ["ab", "ac", "bd", "cd"]
    assert "ab" in where(slide(trace, "Pass 3: count the pairs"), "frequent")


def test_fpgrowth_grows_the_tree_of_the_paper():
    trace = traced("fpgrowth", HAN, order=list("fcabmp"))
    second = slide(trace, "Pass 2: insert basket 2").picture.inline()
    nodes = sorted(re.findall(r">(\w: \d)<", second))
    assert nodes == ["a: 2", "b: 1", "c: 2", "f: 2", "m: 1", "m: 1", "p: 1"]
    assert slide(trace, "Pass 2: the tree and its header links").tables.text.endswith(
        "root\n"
        "├─ f: 4\n"
        "│  ├─ c: 3\n"
        "│  │  └─ a: 3\n"
        "│  │     ├─ m: 2\n"
        "│  │     │  └─ p: 2\n"
        "│  │     └─ b: 1\n"
        "│  │        └─ m: 1\n"
        "│  └─ b: 1\n"
        "└─ c: 1\n"
        "   └─ b: 1\n"
        "      └─ p: 1"
    )
    base = rows(slide(trace, "The conditional base of {p}"))
    assert base == [["f → c → a → m", "2"], ["c → b", "1"]]
    assert slide(trace, "The conditional tree of {p}").tables.text.endswith("root\n└─ c: 3")


def test_eclat_shows_each_intersection_even_an_empty_one():
    assert rows(slide(traced("eclat", support=2), "Extend {e}")) == [
        ["de", "none", "0", "too rare"],
        ["ce", "none", "0", "too rare"],
        ["be", "7", "1", "too rare"],
        ["ae", "6, 7", "2", "frequent"],
    ]


def test_son_removes_the_false_positives():
    trace = traced("son", chunks=2)
    words = slide(trace, "Pass 1: mine chunk 2 of 2").words
    assert "baskets 5 to 8, so its threshold is 3 × 4/8 = 1.5, rounded up to 2" in words
    verdicts = slide(trace, "Pass 2: count the candidates")
    assert where(verdicts, "false positive") == {"e", "ac", "ad", "ae"}


def test_toivonen_succeeds():
    trace = traced("toivonen", sample_baskets="1,2,4,5", sample_support=2)
    assert rows(slide(trace, "Try 1: find the negative border")) == [["e"], ["bd"], ["cd"], ["abc"]]
    assert slide(trace, "Try 1: count, and succeed").words.endswith("success.")
    assert "Try 2" not in str(trace)


def test_toivonen_fails_and_tries_again():
    trace = traced("toivonen", sample_baskets="1,2,3,7", sample_support=2)
    assert where(slide(trace, "Try 1: count, and fail"), "frequent: missed") == {"c", "d"}
    assert "Try 2: count, and succeed" in str(trace)


def test_sample_says_that_it_may_miss():
    result = slide(traced("sample", sample_baskets="1,2,3,7", sample_support=2), "The result")
    assert "is 3 frequent itemsets. A frequent set that the sample lacked stays" in result.words


def test_a_filter_is_named_and_the_sets_it_drops_are_not_called_rare():
    result = slide(traced("apriori", support=2, maximal=True), "The result")
    assert "--maximal, the answer is 6 maximal itemsets" in result.words
    assert painted(result, GOOD) == {"ab", "ac", "ad", "ae", "bc", "cd"}
    assert "a" not in painted(result, BAD)


def test_a_narrowed_search_shows_the_baskets_that_it_counted():
    narrowed = slide(traced("apriori", support=2, contains="e"), "Narrow the search")
    assert [row[0] for row in rows(narrowed) if row[1] != "(empty)"] == ["6", "7"]


@pytest.mark.parametrize("algorithm", [*EXACT, "sample"])
def test_large_data_gets_the_totals_of_each_pass(algorithm):
    result = fm.mine(random_baskets(0, 500, 40, 6), support=9, algorithm=algorithm, explain=True)
    last = [own for own in slides_of(result.trace) if not own.title.startswith("Rules")][-1]
    assert f"the answer is {len(result.itemsets)} frequent itemsets" in last.words
    assert {row[0] for row in rows(last)} == {str(n + 1) for n in range(result.passes)}
    assert len(static_block(result.trace).html) < 12_000


@pytest.mark.parametrize(
    ("algorithm", "options"), [("son", {"chunks": 4}), ("toivonen", {"sample_baskets": [1]})]
)
def test_a_part_that_finds_too_much_to_draw_gets_totals_too(algorithm, options):
    trace = traced(algorithm, ["abcdefghijklm", "ab", "ab", "c"], **options)
    assert "too much to draw" in slides_of(trace)[0].words
    assert "8,191" in str(trace)


def test_each_table_has_its_own_function_and_buckets():
    trace = traced("multihash", buckets=[5, 3], hash=[product, lambda i, j: ord(i)])
    assert [row[2] for row in rows(slide(trace, "Shrink the counts to bitmap 1"))] == list("32632")
    assert [row[2] for row in rows(slide(trace, "Shrink the counts to bitmap 2"))] == [
        "2",
        "10",
        "4",
    ]
    with pytest.raises(fm.MiningError, match="given 2 times, and pcy has 1 hash table"):
        traced("pcy", buckets=[5, 3])


def test_a_built_in_function_can_be_worked_by_hand():
    hashed = slide(traced("pcy", buckets=7), "Pass 1: hash the pairs too")
    assert "bucket (10 × i + j) mod 7, where a = 1, b = 2" in hashed.words
    for (i, j), _, bucket in rows(hashed):
        assert int(bucket) == (10 * (ord(i) - 96) + ord(j) - 96) % 7


def test_a_sample_is_listed_in_full():
    drawn = slide(
        traced("toivonen", EIGHT * 2, sample_baskets=range(1, 16, 2)), "Try 1: draw a sample"
    )
    assert "1, 3, 5, 7, 9, 11, 13 and 15" in drawn.words
    assert rows(drawn)[1] == ["3", "a, b"]


def test_the_lattice_keeps_names_apart():
    names = ["organic whole milk", "organic whole meal bread"]
    for items, labels in ((names, ["milk<", "meal"]), ("12", [">1,2<"])):
        picture = slide(traced("apriori", [items] * 3), "The result").picture.inline()
        texts = "".join(re.findall(r"<text[^>]*(>[^<]*<)", picture))
        assert all(label in texts for label in labels)


@pytest.mark.parametrize("algorithm", ["eclat", "fpgrowth", "pcy", "toivonen"])
def test_the_worked_answer_has_pictures(algorithm):
    assert "<img" in static_block(traced(algorithm, support=2)).html


def test_only_the_flag_that_was_given_is_named():
    assert "--contains" not in str(traced("apriori", rhs="b"))
