"""The tables that `build_problem` reads. Kept apart from it so that importing them loads no NumPy."""

ENTITY_TABLES = ("papers", "authors", "institutions", "reviewers")
ASSIGNMENT_TABLES = (*ENTITY_TABLES, "bids", "affinities", "conflicts", "forced")
