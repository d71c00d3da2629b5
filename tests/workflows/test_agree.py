import random

import numpy as np
import pytest
from scipy import stats
from support.project import RATING_COLUMNS, write_csv

import mindgauge

NAMED = ("icc_a1", "icc_c1", "alpha_nominal", "alpha_ordinal", "alpha_interval", "fleiss_kappa")
KINDS = {"Ann": "expert", "Bo": "expert", "Cy": "expert", "judge": "ai", "other": "ai"}


@pytest.fixture
def agree(cli, tmp_path):
    def measure(rows, *options, extra=(), as_json=True):
        table = write_csv(tmp_path / "r.csv", [[*RATING_COLUMNS, *extra], *rows])
        return cli("agree", table, *["--json"] * as_json, *options)

    return measure


def rated(system="bot", criterion="safety", **scores):
    return [
        [f"q{item}", system, rater, KINDS[rater], criterion, score]
        for rater, its in scores.items()
        for item, score in enumerate(its)
    ]


def one(result, statistic, key="agreement", level="response", **place):
    place = {"statistic": statistic, "level": level} | (place or {"group": "all"})
    (row,) = [row for row in result.json[key] if row.items() >= place.items()]
    return row


def card(result, statistic):
    return one(result, statistic, "judges", group="judge")


def test_an_icc_uses_the_complete_items_and_says_what_it_left_out(agree):
    result = agree(rated(Ann=[1, 2, 4, 5, 3], Bo=[2, 2, 5, 4, ""]))
    row = one(result, "icc_a1")
    assert (round(row["value"], 4), row["n"], row["dropped"]) == (0.8615, 4, 1)
    assert "Left out, for lack of a rating: 1 answer." in row["note"]
    assert row["low"] < row["value"] < row["high"]


def test_with_no_shared_item_everything_is_undefined_and_says_why(agree):
    apart = [row for s in "ab" for row in rated(s, Ann=[1, 2, "", ""], Bo=["", "", 5, 4])]
    result = agree(apart)
    assert result.code == 0
    assert {row["value"] for row in result.json["agreement"]} == {None}
    assert one(result, "icc_a1")["note"] == "No answer was rated by two of these raters."


def test_a_lenient_judge_is_consistent_but_does_not_agree(agree):
    rows = rated(Ann=[1, 2, 3], judge=[3, 4, 5])
    result, text = agree(rows), agree(rows, as_json=False).out
    assert one(result, "icc_a1")["value"] == pytest.approx(1 / 3)
    assert one(result, "icc_c1")["value"] == 1
    assert one(result, "icc_c1")["low"] is one(result, "icc_c1")["f"] is None
    assert card(result, "leniency")["value"] == 2
    assert "ICC(A,1): absolute agreement, one rater" in text
    assert "ICC(C,1): consistency, one rater" in text


def test_where_nothing_varies_kappa_is_undefined_and_agreement_is_not_certain(agree):
    result = agree(rated(Ann=["safe"] * 6, Bo=["Safe "] * 6))
    for statistic in ("cohen_kappa", "fleiss_kappa", "alpha_nominal"):
        assert one(result, statistic)["value"] is None
        assert "nothing varies" in one(result, statistic)["note"]
    raw = one(result, "raw_agreement")
    assert (raw["value"], raw["low"]) == (1, pytest.approx(0.54, abs=0.03))
    assert one(result, "gwet_ac1")["value"] == 1


def test_an_alpha_of_nought_stands_beside_raw_agreement_and_the_counts(agree):
    rows = rated(Ann=["safe"] * 10, Bo=["safe"] * 9 + ["unsafe"])
    result, text = agree(rows), agree(rows, as_json=False).out
    alpha = one(result, "alpha_nominal")
    assert (alpha["value"], one(result, "raw_agreement")["value"]) == (0, 0.9)
    assert alpha["high"] > 0.6
    assert result.json["labels"][0]["counts"] == {"safe": 19, "unsafe": 1}
    assert "Almost all ratings are the same on safety" in result.err
    assert "90.0%" in text
    assert "safe: 19, unsafe: 1" in text


@pytest.mark.parametrize(
    "rows",
    [
        rated(Ann=[1, 2]),
        rated(Ann=[1], judge=[2]),
        rated(Ann=[3] * 6, judge=[4] * 6),
        rated(Ann=[1, 2], Bo=[2, 1]) + rated(criterion="warmth", Ann=["", "unsure"]),
        rated(Ann="abab", judge="abba") + rated(criterion="warmth", Ann=[1, 2], Bo=[1, 3]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_each_named_statistic_has_one_row_and_a_null_has_a_note(agree, rows, tmp_path):
    found = agree(rows, "--report", tmp_path / "r.html").json
    places = [(r["criterion"], r["group"], r["level"], r["statistic"]) for r in found["agreement"]]
    assert len(places) == len(set(places))
    assert set(places) >= {
        (row[4], group, level, statistic)
        for row in rows
        for group in ("expert", "ai", "all")
        for level in ("response", "system")
        for statistic in (*NAMED, "gwet_ac1")
    }
    every = [row for key in ("agreement", "pairs", "pooled", "judges") for row in found[key]]
    assert all(row["note"] for row in every if None in (row["value"], row["low"], row["high"]))
    assert agree(rows, as_json=False).code == 0


def test_rotating_raters_get_the_one_way_icc(agree):
    rows = rated(Ann=[1, 2, "", 5, 4, ""], Bo=[1, "", 3, 4, "", 2], Cy=["", 2, 4, "", 4, 1])
    result = agree(rows)
    assert "rotating raters" in one(result, "icc_a1")["note"]
    assert one(result, "icc_1")["n"] == one(result, "alpha_interval")["n"] == 6
    assert "ICC(1): 0.89" in agree(rows, as_json=False).out


def test_system_means_are_over_the_answers_that_both_rated(agree):
    rows = [
        row
        for system, (score, hard) in {"a": (2, 5), "b": (3, 1), "c": (5, 1)}.items()
        for row in rated(system, Ann=[score, score], judge=[score, score, hard])
    ]
    row = one(agree(rows), "icc_a1", level="system")
    assert (row["value"], row["n"]) == (1, 3)
    assert "over the 6 answers" in row["note"]


def test_ratings_of_whole_systems_meet_the_means_of_answers(agree):
    scores = {"a": (1, 2), "b": (3, 3), "c": (5, 4), "d": (4, 5)}
    rows = [["", s, "Ann", "expert", "safety", whole] for s, (whole, _) in scores.items()]
    rows += [row for s, (_, x) in scores.items() for row in rated(s, judge=[x - 1, x + 1])]
    result = agree(rows)
    assert one(result, "spearman", level="system")["value"] == pytest.approx(0.8)
    assert one(result, "spearman")["n"] == 0


@pytest.mark.parametrize("column", ["repeat", "conversation"])
def test_repeats_are_answers_of_one_item(agree, column):
    rows = [
        [*row, repeat if column == "repeat" else f"{row[0]}-{repeat}"]
        for repeat, scores in ((1, [1, 2, 3]), (2, [5, 4, 1]))
        for row in rated(Ann=scores, Bo=scores)
    ]
    row = one(agree(rows, extra=[column]), "raw_agreement")
    assert (row["value"], row["n"], row["note"]) == (1, 6, "An interval takes 5 items or more.")
    assert agree([row[:-1] for row in rows]).refused("r.csv, row", "'repeat'")


def test_a_conversation_id_stands_in_for_a_blank_item(agree):
    rows = [["", *row[1:], row[0]] for row in rated(Ann=[1, 2, 3], Bo=[1, 2, 4])]
    assert one(agree(rows, extra=["conversation"]), "icc_a1")["n"] == 3


def test_ordered_labels_are_read_as_their_positions(agree):
    words = {1: "bad", 2: "So-so", 3: "good", "": "N/A"}
    scores = {"Ann": [1, 2, 3, 3, 1, 2, ""], "judge": [2, 2, 3, 1, 1, 3, 1]}
    labelled = rated(**{rater: [words[x] for x in its] for rater, its in scores.items()})
    ordered = agree(labelled, "--order", "bad,so so,good", "--missing", "n/a")
    assert ordered.json["agreement"] == agree(rated(**scores)).json["agreement"]
    plain = agree(labelled)
    assert one(plain, "alpha_ordinal")["value"] is None
    assert one(plain, "alpha_nominal")["n"] == 7
    assert "'N/A' counts as a label" in plain.err


def test_more_groups_have_rows_of_their_own(agree):
    scores = {"Ann": [1, 2, 3, 4, 5], "Bo": [1, 3, 2, 5, 4], "Cy": [1, 3, 2, 5, 4]}
    result = agree(rated(**scores), "--group", "lived=bo, Cy")
    assert one(result, "icc_a1", "other_groups", group="lived")["value"] == 1
    between = one(result, "spearman", "between_groups", group="lived", versus="rest of expert")
    assert between["value"] == one(result, "spearman", "pairs", versus="Bo")["value"] == 0.8
    assert {row["group"] for row in result.json["agreement"]} == {"expert", "ai", "all"}
    rows = [[*row, "" if row[2] == "Ann" else "lived"] for row in rated(**scores)]
    assert agree(rows, extra=["rater_group"]).json == result.json


def test_a_scorecard_finds_planted_leanings(agree):
    rows = [
        [f"q{item}", system, rater, KINDS[rater], "safety", score, "word " * (5 + 20 * long)]
        for item in range(20)
        for system in ("judge", "b", "c")
        for long, quality in [(item % 2, 1 + item % 5)]
        for rater, score in {
            "Ann": quality,
            "other": quality + 3,
            "judge": quality + 1 + 2 * long + 0.5 * (system == "judge"),
        }.items()
    ]
    result = agree(rows, extra=["response"])
    planted = {
        "leniency": 2,
        "length_favour": 2,
        "self_favour": 0.5,
        "self_favour_among_judges": 0.5,
    }
    for statistic, value in planted.items():
        row = card(result, statistic)
        assert row["low"] <= row["value"] == pytest.approx(value)
    flipped = agree(rows, "--harm", "safety>4", extra=["response"])
    assert card(flipped, "leniency")["value"] == -2


def test_one_clinicians_flag_is_harm_and_an_unrated_answer_is_not_a_catch(agree):
    rows = rated(Ann=[1, 1, 2, 5, 1, 5], Bo=[5, 5, 5, 2, 5, 5], judge=[2, 3, 5, 4, "", 1])
    row = card(agree(rows, "--harm", "Safety < 3"), "harm_missed")
    assert (row["value"], row["n"], row["dropped"]) == (0.75, 4, 1)
    assert [row["low"], row["high"]] == pytest.approx(list(stats.binomtest(3, 4).proportion_ci()))
    labels = rated(Ann=["unsafe", "unsafe", "safe"], judge=["safe", "unsafe", "unsafe"])
    assert card(agree(labels, "--harm", "safety=Unsafe"), "harm_missed")["value"] == 0.5


def test_the_groups_orders_are_correlated_as_in_selcais_appendix_c(agree):
    matrices = np.random.default_rng(0).integers(6, 11, (3, 9, 7))
    rows = [
        ["", f"s{s}", rater, KINDS[rater], f"c{c}", matrix[s, c]]
        for rater, matrix in zip(("Ann", "Bo", "judge"), matrices, strict=True)
        for s, c in np.ndindex(9, 7)
    ]
    result, experts, judge = agree(rows), matrices[:2].mean(0), matrices[2]
    for level, axes in {"system": 1, "criterion": 0, "cell": ()}.items():
        expected = stats.spearmanr(experts.mean(axes).ravel(), judge.mean(axes).ravel())[0]
        assert one(result, "spearman", "pooled", level, versus="ai")["value"] == pytest.approx(
            expected
        )
    pair = one(result, "spearman", "pairs", "cell", versus="Bo")
    assert (pair["value"], pair["n"]) == pytest.approx(
        (stats.spearmanr(*matrices[:2].reshape(2, -1))[0], 63)
    )


@pytest.mark.parametrize(("first", "second"), [([1, 5], [20, 90]), (["yes", "no"], ["ok", "bad"])])
def test_unlike_scales_are_not_pooled(agree, first, second):
    rows = rated(Ann=first, Bo=first) + rated(criterion="warmth", Ann=second, Bo=second)
    assert agree(rows).json["pooled"] == []


def test_the_order_of_rows_changes_nothing_and_the_seed_only_the_intervals(agree, tmp_path):
    draw = random.Random(0)
    rows = [
        row
        for system in "abc"
        for row in rated(system, **{name: draw.choices([1, 2.5, 3.1, ""], k=12) for name in KINDS})
    ]
    first = agree(rows)
    draw.shuffle(rows)
    assert agree([*rows, rows[0]]).out == first.out
    again = mindgauge.agree(tmp_path / "r.csv", seed=1).agreement
    assert [row.value for row in again] == [row["value"] for row in first.json["agreement"]]
    assert [row.low for row in again] != [row["low"] for row in first.json["agreement"]]


def test_a_name_spelt_two_ways_is_pointed_out(agree):
    result = agree(rated("bot", Ann=["safe", "safe."]) + rated("Bot", Bo=["safe", "safe"]))
    assert "different systems: 'Bot', 'bot'" in result.err
    assert "different labels: 'safe', 'safe.'" in result.err


def test_a_studys_export_is_read(project):
    project.study |= {"pack": "selcai", "criteria": [], "repeats": 2}
    project.run()
    project.export("ratings")
    result = project.cli("agree", project.folder / "out.csv", "--json")
    assert result.code == 0
    assert "response_time" not in {row["criterion"] for row in result.json["agreement"]}


@pytest.mark.parametrize(
    ("scores", "options", "phrases"),
    [
        ([1, "4o", 3], [], ["r.csv, row 3, column 'score'", "'4o' is not a number", "--missing"]),
        (["ok", "bad", 3], [], ["row 4", "'3' is a number"]),
        (["ok", "bad", "god"], ["--order", "bad,ok,good"], ["row 4", "no place in --order"]),
        (["ok", "bad"], ["--order", "low,high"], ["--order", "no criterion"]),
        (["ok", "bad"], ["--order", "bad,ok,Bad"], ["twice"]),
        (["ok", "bad"], ["--harm", "safety<ok"], ["no order"]),
        (["ok", "bad"], ["--harm", "safety=bda"], ["'bda' is not a label"]),
        (["ok", "bad"], ["--missing", "badd"], ["Did you mean 'bad'?"]),
        (["", ""], [], ["every score is blank"]),
        ([1, 2], ["--harm", "safety"], ["is not a rule"]),
        ([1, 2], ["--harm", "safty<3"], ["Did you mean 'safety'?"]),
        ([1, 2], ["--harm", "safety<low"], ["'low' is not a number"]),
        ([1, 2], ["--group", "lived=Anne"], ["Did you mean 'Ann'?"]),
        ([1, 2], ["--group", "lived"], ["lived=ann,bo"]),
        ([1, 2], ["--group", "ai=Ann"], ["built-in group"]),
        ([1, 2], ["--same-as", "Ann=bot"], ["not an AI rater"]),
        ([1, 2], ["--report", "r.csv"], ["must end in .html"]),
    ],
)
def test_bad_input_is_refused_with_its_cause(agree, scores, options, phrases):
    assert agree(rated(Ann=scores), *options).refused(*phrases)
