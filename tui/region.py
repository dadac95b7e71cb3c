"""A rectangle of cells. Textual has one too, but the first frame is drawn before Textual is imported."""

from __future__ import annotations

from typing import NamedTuple


class Region(NamedTuple):
    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0

    def __bool__(self) -> bool:
        return self.width > 0 and self.height > 0

    def contains(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def split_vertical(self, left: int) -> tuple[Region, Region]:
        return self._replace(width=left), self._replace(x=self.x + left, width=self.width - left)

    def split_horizontal(self, top: int) -> tuple[Region, Region]:
        """A negative `top` counts from the bottom."""
        top = top if top >= 0 else self.height + top
        return self._replace(height=top), self._replace(y=self.y + top, height=self.height - top)
