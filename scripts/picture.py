#!/usr/bin/env python3
"""Draws the README's picture: runs the demo in tmux and saves its screen as SVG.

Usage: scripts/picture.py RETAKE_BINARY > docs/retake.svg
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

COLUMNS, ROWS = 132, 38
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 17, 16
BACKGROUND, FOREGROUND = "#16181d", "#d8dce4"
BASIC = ["#16181d", "#e5747a", "#7fc48a", "#e0b86a", "#7aa2f7", "#bb9af7", "#6cc7d1", FOREGROUND]


def colour_of(values: list[int]) -> str:
    """Reads a colour given as red, green and blue, or as one of xterm's 256."""
    if len(values) == 3:
        return "#" + bytes(values).hex()
    if (index := values[0]) < 16:
        return BASIC[index % 8]
    if index >= 232:
        return colour_of([8 + 10 * (index - 232)] * 3)
    levels = [(index - 16) // step % 6 for step in (36, 6, 1)]
    return colour_of([55 + 40 * level if level else 0 for level in levels])


@dataclass(frozen=True)
class Style:
    colour: str = FOREGROUND
    background: str = ""
    bold: bool = False
    italic: bool = False

    def after(self, parameters: str) -> "Style":
        """Returns the style that an SGR sequence leaves."""
        style, codes = self, [int(code or 0) for code in parameters.split(";")]
        while codes:
            match code := codes.pop(0):
                case 0:
                    style = Style()
                case 1 | 22:
                    style = replace(style, bold=code == 1)
                case 3 | 23:
                    style = replace(style, italic=code == 3)
                case 38 | 48:
                    size = 4 if codes[0] == 2 else 2
                    rgb, codes = colour_of(codes[1:size]), codes[size:]
                    style = replace(style, colour=rgb) if code == 38 else replace(style, background=rgb)
                case 39:
                    style = replace(style, colour=FOREGROUND)
                case 49:
                    style = replace(style, background="")
                case _ if 30 <= code < 38:
                    style = replace(style, colour=BASIC[code - 30])
        return style


def capture(binary: Path) -> str:
    """Returns the screen at the demo's second approval."""
    with tempfile.TemporaryDirectory() as home:

        def tmux(*args: str) -> str:
            command = ["tmux", "-u", "-S", f"{home}/tmux", "-f", "/dev/null", *args]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout

        def wait_for(pattern: str) -> None:
            deadline = time.monotonic() + 60
            while not re.search(pattern, tmux("capture-pane", "-p"), re.DOTALL):
                if time.monotonic() > deadline:
                    sys.exit(f"the demo never showed {pattern!r}")
                time.sleep(0.1)
            time.sleep(1)  # lets the terminal pane catch up

        variables = [f"RETAKE_HOME={home}", f"TMPDIR={home}", "COLORTERM=truecolor", "TERM=xterm-256color"]
        variables += [f"PATH={os.defpath}", "LANG=C.UTF-8"]
        tmux("new", "-d", "-x", str(COLUMNS), "-y", str(ROWS), "env", "-i", *variables, str(binary), "demo")
        try:
            wait_for("refuse")
            tmux("send", "y", "Enter")
            wait_for("half of the rule.*refuse")
            return tmux("capture-pane", "-p", "-e", "-N")
        finally:
            tmux("send", "C-c", "C-c")
            time.sleep(1)
            subprocess.run(["tmux", "-S", f"{home}/tmux", "kill-server"], check=False, capture_output=True)


def shapes(screen: str) -> Iterator[str]:
    style = Style()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for parameters, text in re.findall(r"\x1b\[([\d;]*)m|([ -~]+|─+|[^\x1b])", line):
            if not text:
                style = style.after(parameters)
                continue
            x, y, width = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, len(text) * CELL_WIDTH
            column += len(text)
            if style.background:
                yield f'<path d="M{x:.1f} {y}h{width:.1f}v{CELL_HEIGHT}h-{width:.1f}" fill="{style.background}"/>'
            if words := text.strip():
                x += (len(text) - len(text.lstrip())) * CELL_WIDTH
                face = ' font-weight="bold"' * style.bold + ' font-style="italic"' * style.italic
                place = f'x="{x:.1f}" y="{y + 13}" textLength="{len(words) * CELL_WIDTH:.1f}"'
                yield f'<text {place} fill="{style.colour}"{face}>{escape(words).replace(" ", "&#160;")}</text>'


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    screen = capture(Path(sys.argv[1]).resolve())
    width, height = round(COLUMNS * CELL_WIDTH) + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    font = 'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {font}>')
    print(f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>')
    print(*shapes(screen), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
