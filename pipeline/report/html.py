"""A page as a list of sections. Every value is escaped, so a user's text stays text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined


@dataclass(frozen=True)
class Card:
    option: int
    purpose: str
    text: str
    verdict: str  # better, level, worse or nothing,
    verdict_text: str  # and what that means
    pictures: Sequence[tuple[str, str]]  # what each shows, and its address
    weights: Sequence[tuple[int, str, float]]  # a RAM byte's address, its name and its share
    has_map: bool


@dataclass(frozen=True)
class Group:
    title: str
    cards: Sequence[Card]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    rows: Sequence[dict[str, Any]] = ()
    image: str = ""
    cards: Sequence[tuple[str, list[str]]] = ()  # a caption and its images
    code: str = ""
    groups: Sequence[Group] = ()
    beside: bool = False  # the image comes first, and the text and the table stand beside it
    wide: bool = False  # the image scrolls on a phone


def page(title: str, summary: str, sections: Sequence[Section]) -> bytes:
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.filters["number"] = _number
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    return template.render(title=title, summary=summary, sections=sections).encode()


def _number(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0:.3g}"
    return str(value)
