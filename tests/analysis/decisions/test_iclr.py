"""Values computed independently for ICLR 2017 to 2020, and the tables of Tran et al. (2020)."""

import msgspec
import pytest

from confaudit import Property, read_venue, regress
from confaudit.analysis.decisions.details import BoostDetails
from confaudit.analysis.groups.details import AcceptanceDetails, GapDetails
from tests.analysis.decisions.known_decisions import run_analyses

RANK_TERMS = {
    f"rank_{rank}": Property("rank", "any", one_of=(rank,)) for rank in (1, 2, 3, 4, 5, 6, 7, 8, 10)
}
MALE_TERMS = {
    f"male_{position}": Property("gender", position, one_of=("male",)) for position in ("first", "last")
}
REPUTATION, COMPANIES = "last_author_reputation", ["google", "facebook", "microsoft"]


@pytest.fixture(scope="module")
def iclr2020(real_data):
    return read_venue(real_data / "iclr2020")


@pytest.mark.parametrize(
    ("year", "expected"),
    [
        (2017, (0.4041, 486, 0.2130, 0.0391)),
        (2018, (0.3500, 900, -0.0749, 0.3033)),
        (2019, (0.3208, 1407, 0.1057, 0.0684)),
        (2020, (0.2684, 2199, 0.2506, 0.0007)),
    ],
)
def test_acceptance_rate_and_boost_match_independent_values(real_data, year, expected):
    findings, _ = run_analyses(read_venue(real_data / f"iclr{year}"))
    boost = findings["ac_bias", "top_ten"]
    actual = findings["acceptance_rate", "all"].estimate, boost.n, boost.estimate, boost.p_value
    assert actual == pytest.approx(expected, abs=5e-5)


def test_boosts_and_gaps_match_independent_values_for_2020(iclr2020):
    default = run_analyses(iclr2020, "ac_bias")[0]["ac_bias", "top_ten"]
    assert (default.verdict, default.details["noise_bound"]) == (
        "explainable",
        pytest.approx(0.1952, abs=1e-4),
    )
    findings, _ = run_analyses(iclr2020.replace(msgspec.structs.replace(iclr2020.config, discussion=False)))
    top_ten, microsoft = findings["ac_bias", "top_ten"], findings["ac_bias", "microsoft"]
    details = top_ten.get_details(BoostDetails)
    actual = [details.coefficient, details.boost_error, details.reliability, details.noise_bound]
    assert actual == pytest.approx([0.6012, 0.0727, 0.6637, 0.1528], abs=5e-5)
    assert top_ten.verdict == "explainable"
    actual = microsoft.estimate, microsoft.p_value, microsoft.p_adjusted
    assert actual == pytest.approx((-0.4295, 0.0133, 0.0664), abs=5e-5)
    gaps = [findings[analysis, "female_first_author"] for analysis in ("acceptance_gap", "score_gap")]
    gap_details = [gap.get_details(GapDetails) for gap in gaps]
    means = [side.estimate for d in gap_details for side in (d.group, d.rest)]
    assert [*means, gaps[1].p_value] == pytest.approx([0.2353, 0.2705, 4.0586, 4.2123, 0.1689], abs=5e-5)


def test_acceptance_rates_match_published_table_2(iclr2020):
    findings, _ = run_analyses(iclr2020)
    for position, submission_percent, accepted_percent, acceptance_percent, mean_score in (
        ("first", 10.63, 9.32, 23.53, 4.06),
        ("last", 9.65, 9.46, 26.32, 4.18),
    ):
        group, overall = (
            findings["acceptance_rate", f"female_{position}_author"],
            findings["acceptance_rate", "all"],
        )
        shares = (
            group.n / overall.n,
            group.get_details(AcceptanceDetails).accepted / overall.get_details(AcceptanceDetails).accepted,
            group.estimate,
        )
        mean = findings["score_gap", f"female_{position}_author"].get_details(GapDetails).group.estimate
        assert [*(100 * share for share in shares), mean] == pytest.approx(
            [submission_percent, accepted_percent, acceptance_percent, mean_score], abs=0.0051
        )


@pytest.mark.parametrize(
    ("terms", "coefficients", "errors", "row_count"),
    [
        ([REPUTATION, "top_ten"], [2.4354, 0.1302, 0.2969, -13.6620], [0.098, 0.057, 0.165, 0.562], 2997),
        (["top_ten"], [2.4350, 0.3536, -13.2707], [0.097, 0.161, 0.526], 3139),
        (
            list(RANK_TERMS),
            [2.46, 0.751, 0.7498, 0.6698, -0.0312, 0.2299, -0.8189, 1.4267, -0.0118, 0.0608, -13.4048],
            [0.099, 0.363, 0.357, 0.535, 0.371, 0.337, 0.684, 0.607, 0.369, 0.640, 0.535],
            3139,
        ),
        (
            [REPUTATION, "rank_1", "rank_2", "rank_7"],
            [2.4511, 0.1306, 0.6730, 0.6783, 1.3482, -13.7425],
            [0.099, 0.057, 0.368, 0.358, 0.611, 0.567],
            2997,
        ),
    ],
    ids=["3", "4", "5", "6"],
)
def test_regress_matches_published_rank_tables(iclr2020, terms, coefficients, errors, row_count):
    table = regress(iclr2020, terms, define=RANK_TERMS, rows="rank", withdrawn="rejected")
    assert table["coefficient"].tolist() == pytest.approx(coefficients, abs=5e-5)
    assert table["naive_std_error"].tolist() == pytest.approx(errors, abs=5.1e-4)
    assert table.attrs["rows"] == row_count


@pytest.mark.parametrize(
    ("terms", "coefficients", "settings"),
    [
        (COMPANIES, [2.3515, -0.0177, 0.1745, -1.1837], {"rows": "institution", "unknown": "no"}),
        (
            [REPUTATION, *COMPANIES],
            [2.3465, 0.1115, -0.0997, 0.0681, -1.2195],
            {"rows": "institution", "unknown": "no"},
        ),
        (["male_first"], [2.3956, -0.1045], {}),
        (["male_last"], [2.3813, 0.0520], {}),
    ],
    ids=["7", "8", "13 first", "13 last"],
)
def test_regress_matches_published_company_and_gender_tables(iclr2020, terms, coefficients, settings):
    table = regress(iclr2020, terms, define=MALE_TERMS, withdrawn="rejected", **settings)
    assert table["coefficient"].drop("constant").tolist() == pytest.approx(coefficients, abs=0.01)
