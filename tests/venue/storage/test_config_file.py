import pytest

from confaudit.venue.config import Config, Decisions, parse_config
from confaudit.venue.storage.config_file import format_initial_config


@pytest.mark.parametrize("decisions", [Decisions(), Decisions(accept=("A",))])
def test_format_initial_config_examples_parse_when_uncommented(decisions):
    initial_config = Config(name="V", decisions=decisions, platform={"id": "x"})
    text = format_initial_config(initial_config)
    assert parse_config(text, "") == initial_config
    uncommented_lines = [
        line[2:] if line[2:3] == "[" or (" = " in line and line[0] == "#") else line
        for line in text.split("\n")
    ]
    config = parse_config("\n".join(uncommented_lines), "")
    assert (config.accept_score, len(config.properties), config.platform) == (6, 3, {"id": "x"})
