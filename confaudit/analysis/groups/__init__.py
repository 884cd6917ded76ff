"""Acceptance rates and gaps by group of papers."""
