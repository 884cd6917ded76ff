"""The hypothesis tests of an SB against DB experiment."""
