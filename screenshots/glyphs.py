"""Braille, blocks and box lines as geometry: a font's versions blur, and leave gaps between cells."""

import unicodedata

from PIL import Image, ImageDraw

_OVERSAMPLE = 4
_BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
# Rectangles (left, top, right, bottom) in eighths of a cell.
_UL, _UR, _LL, _LR = (0, 0, 4, 4), (4, 0, 8, 4), (0, 4, 4, 8), (4, 4, 8, 8)
_BLOCKS = {
    **{char: [(0, 7 - i, 8, 8)] for i, char in enumerate("▁▂▃▄▅▆▇█")},
    **{char: [(0, 0, i + 1, 8)] for i, char in enumerate("▏▎▍▌▋▊▉")},
    **{"▀": [_UL, _UR], "▐": [_UR, _LR], "▔": [(0, 0, 8, 1)], "▕": [(7, 0, 8, 8)]},
    **{"▖": [_LL], "▗": [_LR], "▘": [_UL], "▝": [_UR], "▚": [_UL, _LR], "▞": [_UR, _LL]},
    **{"▙": [_UL, _LL, _LR], "▛": [_UL, _UR, _LL], "▜": [_UL, _UR, _LR], "▟": [_UR, _LL, _LR]},
}
_SHADES = {"░": 64, "▒": 128, "▓": 192}
_ARMS = {"UP": "u", "DOWN": "d", "LEFT": "l", "RIGHT": "r", "VERTICAL": "ud", "HORIZONTAL": "lr"}
_WEIGHTS = {"LIGHT": 1, "HEAVY": 2}
_DASHES = {"DOUBLE": 2, "TRIPLE": 3, "QUADRUPLE": 4}


def geometric(char: str, size: tuple[int, int]) -> Image.Image | None:
    """The character's ink as a mask of one cell, or None where the font should draw it."""
    if len(char) != 1:
        return None
    if "\u2800" <= char <= "\u28ff":
        return _braille(ord(char) - 0x2800, *size)
    if char in _BLOCKS:
        return _block(char, *size)
    if char in _SHADES:
        return Image.new("L", size, _SHADES[char])
    words = unicodedata.name(char, "").split()
    doubled = "DOUBLE" in words and "DASH" not in words
    if words[:2] == ["BOX", "DRAWINGS"] and not doubled and "DIAGONAL" not in words:
        return _arc(words, *size) if "ARC" in words else _lines(words, *size)
    return None


def _braille(bits: int, width: int, height: int) -> Image.Image:
    mask = Image.new("L", (width * _OVERSAMPLE, height * _OVERSAMPLE))
    draw = ImageDraw.Draw(mask)
    for bit, (column, row) in enumerate(_BRAILLE_DOTS):
        if bits >> bit & 1:
            x, y = (column + 0.5) * mask.width / 2, (row + 0.5) * mask.height / 4
            radius = mask.width / 6
            draw.ellipse((x - radius, y - radius, x + radius - 1, y + radius - 1), fill=255)
    return mask.reduce(_OVERSAMPLE)


def _block(char: str, width: int, height: int) -> Image.Image:
    mask = Image.new("L", (width, height))
    for left, top, right, bottom in _BLOCKS[char]:
        mask.paste(255, (left * width // 8, top * height // 8, right * width // 8, bottom * height // 8))
    return mask


def _arms(words: list[str]) -> dict[str, int]:
    """Each arm's weight, from a Unicode name such as DOWN HEAVY AND RIGHT LIGHT."""
    arms: dict[str, int] = {}
    weight = 1
    for clause in " ".join(words).split(" AND "):
        weight = next((_WEIGHTS[word] for word in clause.split() if word in _WEIGHTS), weight)
        arms |= {arm: weight for word in clause.split() for arm in _ARMS.get(word, "")}
    return arms


def _lines(words: list[str], width: int, height: int) -> Image.Image:
    mask = Image.new("L", (width, height))
    arms = _arms(words)
    for arm, weight in arms.items():
        x, y = width // 2 - weight // 2, height // 2 - weight // 2
        left, right = 0 if arm == "l" else x, width if arm == "r" else x + weight
        top, bottom = 0 if arm == "u" else y, height if arm == "d" else y + weight
        mask.paste(255, (left, top, right, bottom))
    if "DASH" in words:
        count = _DASHES[words[words.index("DASH") - 1]]
        for i in range(count):
            x, y = i * width // count, i * height // count
            mask.paste(0, (0, y, width, y + 3) if "u" in arms else (x, 0, x + 2, height))
    return mask


def _arc(words: list[str], width: int, height: int) -> Image.Image:
    """One corner of a rounded box whose other corners lie outside the cell."""
    mask = Image.new("L", (width * _OVERSAMPLE, height * _OVERSAMPLE))
    x, y, far = width // 2 * _OVERSAMPLE, height // 2 * _OVERSAMPLE, 2 * mask.height
    left, right = (x, far) if "RIGHT" in words else (-far, x + _OVERSAMPLE - 1)
    top, bottom = (y, far) if "DOWN" in words else (-far, y + _OVERSAMPLE - 1)
    ImageDraw.Draw(mask).rounded_rectangle((left, top, right, bottom), x, outline=255, width=_OVERSAMPLE)
    return mask.reduce(_OVERSAMPLE)
