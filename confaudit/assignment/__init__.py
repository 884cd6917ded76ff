"""Assign reviewers to papers."""
