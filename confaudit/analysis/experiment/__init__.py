"""The analyses of an SB against DB experiment."""
