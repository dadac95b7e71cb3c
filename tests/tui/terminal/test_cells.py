"""Sending only the cells that changed."""

import random

import pyte

from rltui.text.lines import width_of
from rltui.tui.terminal.cells import RESET, TerminalCells

STYLES = ((RESET, False), ("\x1b[0;31m", False), ("\x1b[0;1;32m", False), ("\x1b[0;7m", True))
WIDTH, HEIGHT = 24, 3


def visible(screen):
    rows = ([screen.buffer[y][x] for x in range(WIDTH)] for y in range(HEIGHT))
    return [[cell.reverse if cell.data == " " else cell for cell in row] for row in rows]


def random_spans(rng, signs):
    spans, room = [], WIDTH // 2
    while room > 2:
        text = rng.choice(signs) * rng.randint(0, (room - 1) // 2)
        spans.append((text, rng.choice(STYLES)))
        room -= width_of(text)
    return [*spans, (" " * room, STYLES[0])]


def test_the_screen_is_as_if_every_cell_were_sent():
    rng, cells = random.Random(0), TerminalCells()
    patched, whole = pyte.Screen(WIDTH + 1, HEIGHT), pyte.Screen(WIDTH + 1, HEIGHT)
    for _ in range(200):
        signs = rng.choice([" a⣿", [" ", "a", "報", "酬", "e\u0301", "e\u0300"]])
        places = rng.sample([(y, x) for y in range(HEIGHT) for x in (0, WIDTH // 2)], rng.randint(0, 4))
        lines = [(y, x, random_spans(rng, signs)) for y, x in places]
        pieces = [(y, x, [(text, cells.style_number(*style)) for text, style in own]) for y, x, own in lines]
        pyte.Stream(patched).feed(cells.write(pieces))
        for y, x, spans in lines:
            pyte.Stream(whole).feed(f"\x1b[{y + 1};{x + 1}H" + "".join(s[0] + text for text, s in spans))
        assert visible(patched) == visible(whole)
        assert cells.write(pieces) == ""
