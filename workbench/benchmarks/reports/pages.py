"""Renders self-contained HTML pages. Every value is escaped, and images are embedded in the page."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from ....engine.common.version import VERSION


def render(template: str, *folders: Path, **values: Any) -> bytes:
    loader = jinja2.FileSystemLoader([*folders, Path(__file__).with_name("templates")], encoding="utf-8")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template(template).render(values, pack_version=VERSION).encode(errors="replace")


def data_url(picture: Image.Image, quality: int = 82) -> str:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
