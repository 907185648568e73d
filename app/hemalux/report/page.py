"""Filling a template. Everything is escaped, so a class named "<b>" stays a name."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from hemalux import wording
from hemalux_domain.reading import class_name


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, class_name=class_name, zip=zip)
    environment.filters["figure"] = wording.figure
    return environment.get_template(template).render(values)
