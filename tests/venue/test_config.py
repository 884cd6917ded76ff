import pytest

from confaudit import ConfauditError, Config, Property
from confaudit.venue.config import format_config, parse_config


def test_parse_config_normalizes_keys_and_scalars_and_round_trips():
    config = parse_config(
        '[properties.W]\nColumn = "gender"\nauthor = "First"\none-of = "f"\n[models.m]\nterms = "W"', "c"
    )
    assert config.properties == {"W": Property("gender", "first", one_of=("f",))}
    assert parse_config(format_config(config), "c") == config
    assert parse_config("", "c") == Config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[properties.a]\ncolum = "x"', r"under \[properties.a\].*closest is 'column'"),
        (
            '[properties.a]\ncolumn = "x"\nauthor = "senior"',
            r'\[properties.a\]: author is .senior.. Make it "any" or',
        ),
        ('[properties.a]\ncolumn = "x"\naccept_score = 6', "Move it above the first"),
        ("[properties.a]\nat_most = 3", "column is not set"),
        ('[properties.a]\ncolumn = "x"\nat_most = nan', "Make it a number"),
        ('[properties.all]\ncolumn = "x"', "cannot be named 'all'"),
        ('[properties]\ncolumn = "x"', "a separate section"),
        ('[models.m]\nterms = ["preprnt"]', r"\[models.m\].*closest is 'preprint'"),
        ('[properties.a]\ncolumn = "x"\nat_least = 5\nat_most = 3', r"at_least \(5\) .* at_most \(3\)"),
        ("format = 2", "format 2 is not supported.*Upgrade"),
        ("name = ICLR", "line 1.*double quotes"),
    ],
)
def test_parse_config_error_names_section_and_next_step(text, message):
    with pytest.raises(ConfauditError, match=message):
        parse_config(text, "confaudit.toml")
