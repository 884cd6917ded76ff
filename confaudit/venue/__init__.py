"""The tables of a venue: their schema, validation, properties and storage."""
