"""Propose an assignment on OpenReview."""
