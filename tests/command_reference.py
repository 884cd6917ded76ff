"""Write docs/commands.md from the commands' own help: `python -m tests.command_reference`."""

from pathlib import Path

import click

from confaudit.cli import main

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
INTRODUCTION = """# Commands

Generated from `confaudit COMMAND --help` by `python -m tests.command_reference`.

Results go to standard output; notices and progress go to standard error. An error in the input
ends with a message and exit status 1, and one in the command line with status 2.
"""


def build_reference():
    root = click.Context(main, info_name="confaudit", terminal_width=100, **main.context_settings)
    sections = [INTRODUCTION]
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        text = command.get_help(click.Context(command, root, name, max_content_width=100))
        sections.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(build_reference(), encoding="utf-8")
