"""The Jinja2 templates of every page that confaudit renders."""
