"""A line of styled text. Styles are names from the palette, and text is never parsed as markup."""

from itertools import groupby
from operator import itemgetter

Piece = tuple[str, str]  # text, style
Line = list[Piece]


def cells(text: str) -> int:
    """The columns that text takes in a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # only now: most tables are ASCII, and a command starts sooner without

    return cell_len(text)


def cut(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…" if width > 0 else ""


def left(text: str, width: int) -> str:
    text = cut(text, width)
    return text + " " * (width - cells(text))


def right(text: str, width: int) -> str:
    text = cut(text, width)
    return " " * (width - cells(text)) + text


def plain(line: Line) -> str:
    return "".join([text for text, _ in line])


def text_at(line: Line, column: int) -> str:
    """Of the piece that covers it."""
    for text, _ in line:
        column -= cells(text)
        if column < 0:
            return text
    return ""


def fitted(line: Line, width: int) -> Line:
    """Exactly `width` columns: cut with an ellipsis, or filled with spaces."""
    kept: Line = []
    for index, (text, style) in enumerate(line):
        size = cells(text)
        if size > width or (size == width and plain(line[index + 1 :]).strip()):
            return [*kept, (left(f"{text} " if text.strip() else text[:width], width), style)]
        kept.append((text, style))
        width -= size
    return [*kept, (" " * width, "")] if width else kept


def spread(start: Line, end: Line, width: int) -> Line:
    """`end` at the right edge; `start` gives way to it."""
    return fitted(start, max(0, width - cells(plain(end)))) + end


def wrapped(line: Line, width: int, most: int) -> list[Line]:
    """At most `most` lines; the last takes what is left."""
    lines: list[Line] = [[]]
    used = 0
    for text, style in line:
        words = text.split(" ")
        for word in [*(f"{word} " for word in words[:-1]), words[-1]]:
            size = cells(word.rstrip())
            if size and used and used + size > width and len(lines) < most:
                ending, ending_style = lines[-1][-1]
                lines[-1][-1] = (ending.rstrip(), ending_style)
                lines.append([])
                used = 0
            last = lines[-1]
            if last and last[-1][1] == style:
                last[-1] = (last[-1][0] + word, style)
            else:
                last.append((word, style))
            used += cells(word)
    return lines


def folded(text: str, width: int) -> list[str]:
    """Broken anywhere, so that every sign of a long word is kept."""
    parts: list[str] = []
    room = 0
    for sign in text:
        if cells(sign) > room or not parts:
            parts.append("")
            room = width
        parts[-1] += sign
        room -= cells(sign)
    return parts


def flowed(parts: list[Line], joint: str, width: int, most: int) -> list[Line]:
    """Parts side by side on at most `most` lines. None is split, and one that finds no room is left out."""
    lines: list[Line] = []
    for part in parts:
        if lines and cells(plain(lines[-1] + part) + joint) <= width:
            lines[-1] += [(joint, "dim"), *part]
        elif len(lines) < most:
            lines.append([*part])
    return lines


def figure(name: str, value: str, style: str = "") -> Line:
    return [(f"{name} ", "dim"), (value, style)]


def runs_of(signs: list[Piece]) -> Line:
    """Single signs joined into pieces of one style."""
    return [("".join(map(itemgetter(0), run)), style) for style, run in groupby(signs, itemgetter(1))]


def bar(share: float, width: int, style: str) -> Line:
    """Exactly `width` columns, of which a bar takes `share`. The least share still shows."""
    length = max(1, round(share * width)) if share > 0 else 0
    return [(left("▆" * length, width), style)]
