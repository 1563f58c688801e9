"""Files as each release wrote them."""

from pathlib import Path

STORED = sorted((Path(__file__).parent.parent / "data" / "stored").glob("[0-9]*"))
