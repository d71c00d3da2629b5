import krippendorff
import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from support.raters import Design, coverage, simulate

from mindgauge.stats.agreement.alpha import interval_alpha, ordinal_alpha
from mindgauge.stats.agreement.icc import one_way, two_way
from mindgauge.stats.agreement.kappa import cohen, nominal
from mindgauge.stats.agreement.spearman import spearman

NAN = np.nan
# Shrout and Fleiss (1979), Table 2.
JUDGES = np.array(
    [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]], float
)
# Krippendorff, Computing Krippendorff's Alpha-Reliability (2011), less the unit with one rating.
OBSERVERS = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, NAN, NAN],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, NAN],
        [NAN, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1],
    ]
)
ALL = (one_way, two_way, interval_alpha, ordinal_alpha, nominal, cohen, spearman)


def alone(method, table, seed=0):
    """Every unit is an item of its own."""
    table = np.array(table, float)
    return method(table, np.arange(table.shape[1]), seed)


def bounds(found):
    return np.array(getattr(found, "bounds", found))


def test_the_six_iccs_are_those_of_shrout_and_fleiss():
    assert alone(one_way, JUDGES).bounds.value == pytest.approx([0.17, 0.44], abs=0.005)
    assert alone(two_way, JUDGES).bounds.value == pytest.approx([0.29, 0.71, 0.62, 0.91], abs=0.005)


@pytest.mark.parametrize("raters", [2, 3, 5])
def test_iccs_with_their_intervals_and_tests_are_pingouins(raters, monkeypatch):
    monkeypatch.setitem(pingouin.options, "round.column.CI95", None)
    table, _ = simulate(Design(25, raters=raters, scale="continuous"), np.random.default_rng(0))
    rater, unit = np.indices(table.shape).reshape(2, -1)
    long = pd.DataFrame({"rater": rater, "unit": unit, "score": table.ravel()})
    theirs = pingouin.intraclass_corr(long, "unit", "rater", "score")
    for method, rows in ((one_way, [0, 3]), (two_way, [1, 2, 4, 5])):
        ours, expected = alone(method, table), theirs.iloc[rows]
        assert ours.bounds.value == pytest.approx(list(expected["ICC"]))
        assert pytest.approx(np.stack(list(expected["CI95"]))) == bounds(ours)[1:].T
        test = expected.iloc[0][["F", "df1", "df2", "pval"]]
        assert [ours.f, *ours.df, ours.p] == pytest.approx(list(test), rel=1e-6, abs=0)


def test_the_one_way_icc_of_uneven_units_follows_their_anova():
    units = [column[~np.isnan(column)] for column in OBSERVERS.T]
    f, p = stats.f_oneway(*units)
    sizes = np.array([len(unit) for unit in units])
    k = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(units) - 1)
    ours = alone(one_way, OBSERVERS)
    assert [ours.f, ours.p, ours.bounds.value[0]] == pytest.approx([f, p, (f - 1) / (f + k - 1)])


def test_alpha_is_that_of_krippendorffs_example():
    found = [
        alone(method, OBSERVERS).value[-1] for method in (nominal, ordinal_alpha, interval_alpha)
    ]
    assert found == pytest.approx([0.743, 0.815, 0.849], abs=0.0005)


def test_agreement_with_gaps_is_that_of_gwets_irrcac():
    # From irrCAC 0.4.4, given the five categories. It pins an old NumPy, so it is not installed.
    assert alone(nominal, OBSERVERS).value[:3] == pytest.approx(
        [0.81818, 0.76248, 0.77515], abs=1e-5
    )


def test_ac1_stays_high_where_kappa_collapses():
    # Gwet (2008), Table 3.
    pairs = [[0, 0]] * 118 + [[0, 1]] * 5 + [[1, 0]] * 2
    raw, fleiss, ac1, _ = alone(nominal, np.transpose(pairs)).value
    assert [raw, fleiss, ac1] == pytest.approx([0.944, -0.0288, 0.9408], abs=0.0001)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 5))
def test_random_tables_agree_with_the_libraries(seed, raters):
    random = np.random.default_rng(seed)
    table, _ = simulate(Design(40, raters=raters), random)
    table[table == 5] = 7  # A gap in the scale tells distances from positions.
    counts, _ = aggregate_raters(table.T.astype(int))
    assert alone(nominal, table).value[1] == pytest.approx(fleiss_kappa(counts))
    assert alone(spearman, table[:2]).value == pytest.approx(stats.spearmanr(*table[:2])[0])
    assert alone(cohen, table[:2]).value == pytest.approx(
        [
            cohen_kappa_score(*table[:2].astype(int), labels=range(1, 8), weights=weights)
            for weights in (None, "linear", "quadratic")
        ]
    )
    table[2:][random.random(table[2:].shape) < 0.4] = NAN
    for level, method in {
        "nominal": nominal,
        "ordinal": ordinal_alpha,
        "interval": interval_alpha,
    }.items():
        expected = krippendorff.alpha(table, level_of_measurement=level)
        assert alone(method, table).value[-1] == pytest.approx(expected)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=2, max_size=9))
@pytest.mark.filterwarnings("error")
def test_an_estimate_lies_in_its_interval_whatever_the_unit_of_the_scores(pairs):
    table = np.transpose(pairs)
    for method in ALL:
        value, low, high = bounds(alone(method, table))
        assert not (low > value + 1e-9).any()
        assert not (high < value - 1e-9).any()
        assert not (high - low < 1e-9).any()
        assert not (high > 1 + 1e-9).any()
        rescaled = bounds(alone(method, table * 1e-3 + 50))[0]
        assert rescaled == pytest.approx(value, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize(("matches", "n"), [(6, 6), (9, 10), (0, 20), (150, 200), (2400, 3000)])
def test_raw_agreement_has_the_exact_interval(matches, n):
    _, low, high = alone(nominal, [np.zeros(n), np.arange(n) >= matches])
    exact = stats.binomtest(matches, n).proportion_ci()
    assert [low[0], high[0]] == pytest.approx(list(exact), abs=0.08 * (exact.high - exact.low))


@pytest.mark.parametrize("method", ALL)
def test_copies_of_an_items_answer_add_no_certainty(method):
    table, items = simulate(Design(30), np.random.default_rng(0))
    once, copied = method(table, items, 0), method(table.repeat(10, 1), items.repeat(10), 0)
    (_, low, high), (_, copied_low, copied_high) = bounds(once), bounds(copied)
    assert (copied_high - copied_low > 0.9 * (high - low)).all()
    assert getattr(copied, "df", 0) == pytest.approx(getattr(once, "df", 0), abs=1)


@pytest.mark.parametrize("design", [Design(30), Design(20, 5, 3), Design(100, scale="rare")])
def test_intervals_cover(design):
    assert min(share for share, _ in coverage(design, 120).values()) > 0.89
