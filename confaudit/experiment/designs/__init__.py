"""The designs that randomize reviewers into arms."""
