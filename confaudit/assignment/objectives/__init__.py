"""The objectives that an assignment can maximize."""
