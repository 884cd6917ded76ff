"""The building blocks of report sections: tables, charts, statements and number formats."""
