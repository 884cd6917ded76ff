"""Parse bytes into cells, and cells into numbers and dates, without reference to a schema."""
