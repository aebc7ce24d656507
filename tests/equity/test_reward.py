import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cosim.equity.expression import parse
from cosim.equity.reward import MAX_VALUE, UNSHAPED, VARIABLES, Reward, changes, read_reward
from cosim.errors import InputError
from tests.equity.support import COHORTS, trace

EXPRESSIONS = st.recursive(
    st.sampled_from([*VARIABLES, "0", "0.5", "1000"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["({} + {})", "(-{} * {})", "({} / {})", "({} ** {})", "sqrt({} - {})"]),
        inner,
        inner,
    ),
    max_leaves=6,
)


def one_term(expression, weight=1, **cohort_weights):
    term = {"name": "only", "expression": expression, "weight": weight}
    return Reward(terms=[term], cohort_weights=cohort_weights)


def test_the_unshaped_reward_is_cost_and_average_discomfort():
    hours = trace([[25], [27.9], [27.9]], hvac_kw=2, price_per_kwh=0.3, people_home=[[1], [1], [0]])
    assert UNSHAPED.hourly(hours, COHORTS, 0.1) == pytest.approx([-6, -8, -6])


def test_cohort_terms_are_a_weighted_mean_over_cohorts_and_samples():
    # At 26 °C the cool cohort is 2 K too warm; at 22 °C the warm one is 1 K too cold.
    hours = trace([[26, 22]])
    reward = one_term("too_warm_k + too_cold_k", weight=2, cool=3)
    assert reward.hourly(hours, COHORTS, 0.1) == pytest.approx([-2 * (3 * 1 + 1 * 0.5) / 4])


@given(EXPRESSIONS, st.floats(-20, 60))
def test_any_accepted_expression_is_finite_and_bounded(expression, temp_c):
    (value,) = one_term(expression).hourly(trace([[temp_c]]), COHORTS, 0.1)
    assert abs(value) <= MAX_VALUE


@given(st.text("ab1.e_()[]+-*/,:'\\ \n\0", max_size=30))
def test_any_text_is_arithmetic_or_a_value_error(text):
    try:
        formula = parse(text, ("a",))
    except ValueError:
        return
    with np.errstate(all="ignore"):
        assert formula({"a": np.array(2.0)}).dtype == float


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("print(1)", "not allowed"),
        ("hvac_kw.real", "not allowed"),
        ("'text'", "not allowed"),
        ("[1][0]", "not allowed"),
        ("1e9", "numbers up to 1000"),
        ("cei", 'no variable "cei"'),
        ("hvac_kwh", 'Did you mean "hvac_kw"'),
        ("max(1)", "max takes 2"),
        ("price = 0", "not arithmetic"),
        ("1+" * 100 + "1", "200 characters"),
    ],
)
def test_anything_but_bounded_arithmetic_is_refused(expression, message):
    with pytest.raises(ValueError, match=message):
        one_term(expression)


def test_a_reward_survives_its_file(tmp_path):
    reward = one_term("max(0, outside_k) ** 2", 0.5, warm=2.5)
    (tmp_path / "r.yaml").write_text(reward.as_yaml())
    assert read_reward(tmp_path / "r.yaml", ["cool", "warm"]) == reward


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("terms: [{name: a, expression: price, weight: 11}]", "less than or equal to 10"),
        ("terms: [{name: a, expression: price, weight: 0}]", "nothing to learn"),
        ("terms: [{name: a, expression: price, weight: 1}]\ncohorts: []", 'unknown key "cohorts"'),
        ("terms: [{name: a, expression: price, weight: 1}]\ncohort_weights: {wram: 2}", '"warm"'),
        ("format_version: 2", "Upgrade"),
    ],
)
def test_a_wrong_reward_file_says_what_is_wrong(tmp_path, text, message):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_reward(tmp_path / "r.yaml", ["cool", "warm"])


def test_changes_list_every_difference():
    terms = [
        {"name": "cost", "expression": "hvac_kw", "weight": 2},
        {"name": "calm", "expression": "overrides", "weight": 0.5},
    ]
    assert changes(UNSHAPED, Reward(terms=terms, cohort_weights={"cool": 3, "warm": 1})) == [
        "rewrite cost: hvac_kw * price → hvac_kw",
        "weight of cost: 1 → 2",
        "add calm: 0.5 × (overrides)",
        "remove average_comfort",
        "weight of cohort cool: 1 → 3",
    ]


def test_a_sign_may_be_written_out():
    assert one_term("+2 * -hvac_kw").hourly(trace([[25]], hvac_kw=3), COHORTS, 0.1) == [6]
