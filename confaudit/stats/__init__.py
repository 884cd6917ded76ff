"""Statistical methods: arrays in, frozen records out. No module imports a Venue, Context or Finding."""
