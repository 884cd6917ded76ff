"""A live venue on OpenReview: read it into a Venue, propose an assignment, reveal authors, check access."""
