"""Convert a live OpenReview venue to tables."""
