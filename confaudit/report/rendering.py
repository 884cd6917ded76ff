"""Render a built-in template, or the chair's override of it."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.report.components.formatting import replace_unprintable
from confaudit.report.components.section import Records
from confaudit.venue.storage.csv_writer import encode_csv
from confaudit.version import __version__
lazy from confaudit.report.components.svg import render_svg


def render_page(template: str, templates: str | Path | None = None, **values: Any) -> str:
    """Render `template` with `values`, escaping each.

    A file in the directory `templates` overrides the built-in one of that name, which it can still
    extend as `confaudit/<name>`.
    """
    built_in = jinja2.PackageLoader("confaudit.templates", "")
    loaders: list[jinja2.BaseLoader] = [built_in, jinja2.PrefixLoader({"confaudit": built_in})]
    if templates is not None:
        custom_loader = jinja2.FileSystemLoader(templates, encoding="utf-8-sig")
        if not set(custom_loader.list_templates()) & set(built_in.list_templates()):
            raise ConfauditError(
                f"--templates {templates}: no file overrides a built-in template. Name yours report.html, "
                "parts.html, page.html, style.css or custom.css; see docs/report.md."
            )
        loaders.insert(0, custom_loader)
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The lambda defers the import of matplotlib until a page has a chart.
    environment.filters |= {"svg": lambda chart, name: render_svg(chart, name), "csv_link": _encode_csv_url}
    try:
        page = environment.get_template(template).render(version=__version__, **values)
    except (jinja2.TemplateError, RecursionError, UnicodeDecodeError, LookupError, TypeError) as error:
        if templates is None:
            raise
        cause = _describe_template_error(error, templates)
        raise ConfauditError(f"{cause}. Correct it; see docs/report.md.") from None
    return replace_unprintable(page)


def _encode_csv_url(records: Records) -> str:
    data = encode_csv(pd.DataFrame(records).convert_dtypes())
    return "data:text/csv;charset=utf-8;base64," + base64.b64encode(data).decode()


def _describe_template_error(error: Exception, templates: str | Path) -> str:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"{error.filename}, line {error.lineno}: {str(error.message).rstrip('.')}"
    if isinstance(error, jinja2.TemplateNotFound):
        return f"{templates}: a template includes {error.name!r}, which does not exist"
    if isinstance(error, RecursionError):
        return f"{templates}: a template extends itself; the built-in one is named confaudit/<name>"
    if isinstance(error, UnicodeDecodeError):
        return f"{templates}: a template is not saved as UTF-8"
    return f"{templates}: in a template, {error}"
