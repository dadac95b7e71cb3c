"""What a terminal does with a program's output: keep a screen, and answer queries."""

import re

import pyte

# Foreground and background, as hex RGB.
DARK = ("d4d7dd", "14161b")
LIGHT = ("24292f", "ffffff")

_UNFINISHED = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|[\]P_][^\x07\x1b]*\x1b?)?\Z")
# pyte would print these as text or misread them: keyboard protocols, cursor shapes, DCS and APC strings.
_UNSUPPORTED = re.compile(
    rb"\x1b(?:\[[<=>][0-?]*[@-~]|\[[0-?]*[ -/]+[@-~]|\[\?[0-?]*[mn]|[P_][^\x1b]*\x1b\\)"
)
QUERY = re.compile(rb"\x1b\[(?:>?0?c|[56]n|\?\d+\$p)|\x1b\]1[01];\?(?:\x07|\x1b\\)")
CURSOR_QUERY = b"\x1b[6n"
FRAME_START, FRAME_END = b"\x1b[?2026h", b"\x1b[?2026l"
_UP_TO_LAST_MOVE = re.compile(rb".*(?=\x1b\[\d*;?\d*H)", re.DOTALL)


class Screen(pyte.Screen):
    """pyte has no dim attribute, so dim text is kept as `blink`."""

    def select_graphic_rendition(self, *attrs: int) -> None:
        codes: list[int] = []
        rest = list(attrs)
        while rest:
            code = rest.pop(0)
            if code in (38, 48):
                count = 2 if rest[:1] == [5] else 4
                codes += [code, *rest[:count]]
                del rest[:count]
            else:
                codes += {2: [5], 22: [22, 25]}.get(code, [code])
        super().select_graphic_rendition(*codes)

    def row(self, y: int) -> str:
        """Unlike `display`, this is quick and survives a half-overwritten wide character."""
        line = self.buffer[y]
        return "".join([line[x].data for x in range(self.columns)])

    @property
    def text(self) -> str:
        return "\n".join(self.row(y) for y in range(self.lines))


def split_unfinished(data: bytes) -> tuple[bytes, bytes]:
    """Cut off an escape sequence that the next read will complete."""
    match = _UNFINISHED.search(data)
    return (data[: match.start()], match.group()) if match else (data, b"")


def drawable(data: bytes) -> bytes:
    return _UNSUPPORTED.sub(b"", data)


def since_last_move(data: bytes) -> bytes:
    """The end of the output, which is enough to tell where the cursor is."""
    match = _UP_TO_LAST_MOVE.match(data)
    return data[match.end() :] if match else data


def cursor_report(data: bytes, columns: int, rows: int) -> bytes:
    screen = Screen(columns, rows)
    pyte.ByteStream(screen).feed(drawable(data))
    return b"\x1b[%d;%dR" % (screen.cursor.y + 1, min(screen.cursor.x + 1, columns))


def answer(query: bytes, colours: tuple[str, str]) -> bytes:
    """The reply to any match of QUERY but the cursor's position, which needs the screen."""
    if query.startswith(b"\x1b]"):
        colour = colours[query.startswith(b"\x1b]11")]
        rgb = "/".join(colour[i : i + 2] * 2 for i in (0, 2, 4))
        return query.replace(b"?", f"rgb:{rgb}".encode())
    if query.endswith(b"$p"):
        # Of the optional modes, only synchronised output is claimed.
        return query[:-2] + (b";2$y" if query == b"\x1b[?2026$p" else b";0$y")
    if query.endswith(b"n"):
        return b"\x1b[0n"
    return b"\x1b[>1;10;0c" if b">" in query else b"\x1b[?62;22c"
