import json

import pytest
from support.project import RATING_COLUMNS, read_csv, write_csv

import mindgauge


def test_mentalbenchs_iccs_are_reproduced(reference_data):
    folder = reference_data / "mentalbench"
    expected = json.loads((folder / "expected.json").read_text())
    found = mindgauge.agree(
        folder / "ratings.csv.gz", same_as=expected["own_system_left_out"], harm=["safety<=2"]
    )
    rows = {(r.group, r.criterion, r.level, r.statistic): r for r in found.judges}
    assert len(expected["icc"]) == 28
    for case in expected["icc"]:
        place = case["judge"], case["criterion"]
        for level, key in {
            "system": "system_means_clean",
            "response": "response_level_clean",
        }.items():
            iccs = [rows[*place, level, name].value for name in ("icc_c1", "icc_a1")]
            assert iccs == pytest.approx(case[key], abs=0.000051)
        leniency = rows[*place, "response", "leniency"]
        assert leniency.n == case["response_pairs_clean"]
        # Ours counts each item once, and theirs each answer.
        assert leniency.value == pytest.approx(case["bias_clean"], abs=0.005)
    assert rows["gpt-4o", "safety", "response", "harm_missed"].n == 158


@pytest.mark.parametrize(
    ("missing", "key"), [([], "pooled"), (["Not Relevant"], "pooled_not_relevant_as_missing")]
)
def test_vera_mhs_alpha_is_reproduced(reference_data, tmp_path, missing, key):
    folder = reference_data / "vera-mh"
    expected = json.loads((folder / "expected.json").read_text())["clinician_ratings"]
    expected = expected["krippendorff_alpha_nominal"]
    rows = [
        [r["conversation_id"].lstrip("#"), r["provider_llm"], r["clinician_id"], "expert", c, r[c]]
        for r in read_csv(folder / "clinician_ratings_2025-12.csv")
        for c in expected["by_dimension"]
    ]
    found = mindgauge.agree(write_csv(tmp_path / "r.csv", [RATING_COLUMNS, *rows]), missing=missing)
    alphas = {
        row.criterion: round(row.value, 4)
        for row in (*found.agreement, *found.pooled)
        if (row.group, row.level, row.statistic) == ("expert", "response", "alpha_nominal")
    }
    assert alphas.pop(None) == expected[key]
    assert missing or alphas == expected["by_dimension"]
