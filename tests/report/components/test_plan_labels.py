from confaudit.report.components.plan_labels import describe_rule
from confaudit.venue.config import Property


def test_describe_rule_lists_values_only_for_category_columns():
    assert "Ada" not in describe_rule(Property("author", "any", one_of=("Ada",)))
    assert "female" in describe_rule(Property("gender", "first", one_of=("female",)))
