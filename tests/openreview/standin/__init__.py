"""A fake OpenReview server. The real server's source is not public, so this follows its client and docs."""
