"""The analyses of review quality."""
