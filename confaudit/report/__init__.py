"""Findings as terminal text, JSON and HTML. Nothing here computes a statistic."""
