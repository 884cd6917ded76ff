"""Authentication, retried requests and checkpoints for the OpenReview API."""
