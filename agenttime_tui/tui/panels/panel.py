"""A bordered, titled list on the Line API. It computes the rows in sight, and repaints those that changed."""

from collections.abc import Sequence
from typing import ClassVar, Generic, Literal, TypeVar

from textual import events
from textual.filter import LineFilter
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.base_app import BaseApp
from agenttime_tui.tui.style import strip_of, text_of
from agenttime_tui.views.content import NOTHING, Content, Viewing
from agenttime_tui.views.lines import Line, cells, fitted, plain, text_at
from agenttime_tui.views.tabs import Tab, tabs_within

Subject = TypeVar("Subject")  # what a screen is about, such as a run or one of its agents
Move = Literal["up", "down", "page_up", "page_down", "home", "end"]
Opens = Literal["stage", "agent", "run", "command"]

_BORDERS = 2
_TITLE_MARGINS = 4
_MARGINS = 2  # the cursor's column and the scroll bar's


class Panel(ScrollView, Generic[Subject], inherit_bindings=False):
    TITLE: ClassVar[str]
    SHORT_TITLE: ClassVar[str] = ""  # for another panel's border, if the title is long
    OPENS: ClassVar[Opens | None] = None  # what its rows' keys are
    HAS_LANES: ClassVar[bool] = False  # it needs the calls of the agents in sight
    IN_PICTURES: ClassVar[bool] = True  # not if it shows paths
    FOLLOWS: ClassVar[bool] = True  # until it is moved, the cursor goes wherever the content's `start` does
    MARKS_WITHOUT_FOCUS: ClassVar[bool] = False  # its cursor moves while the user types elsewhere
    ROWS_WRAP: ClassVar[bool] = False  # a line with no key belongs to the row above it
    GROWS: ClassVar[bool] = False  # it gains rows as a run goes on, so it takes those that no panel wants
    app: BaseApp

    class Moved(Message):
        """Its cursor moved, or other rows came into sight."""

    class TitleClicked(Message):
        """Of one of its columns."""

        def __init__(self, title: str) -> None:
            super().__init__()
            self.title = title

    def __init__(self, digit: int | None) -> None:
        super().__init__()
        self._digit = digit
        self._given: tuple[Subject | None, Frame, Viewing] | None = None
        self._content = NOTHING
        self._chosen: str | None = None  # the key that the user put the cursor on
        self._row = 0  # the cursor's, or with no keys the one to keep in sight
        self._row_in_sight = True
        self._lines: list[Line] = []
        self._labels: object = None
        self._inner = Size(0, 0)
        self._keeps_colours = False
        self._had_focus = False
        self._out_of_sight: list[Tab] = []

    def view(self, subject: Subject, frame: Frame, viewing: Viewing) -> Content:
        raise NotImplementedError

    # Drawing

    def show(self, subject: Subject | None, frame: Frame, viewing: Viewing) -> None:
        self._given = subject, frame, viewing
        self._draw()

    @property
    def has_content(self) -> bool:
        return self._content.height > 0

    @property
    def tab(self) -> Tab:
        """How another panel names it while it has no room."""
        return Tab(self._digit or 0, self.SHORT_TITLE or self.TITLE)

    def name_others(self, tabs: list[Tab]) -> None:
        if tabs != self._out_of_sight:
            self._out_of_sight = tabs
            self._paint()

    @property
    def heights(self) -> tuple[int, int]:
        """The rows that it wants and the most that it can use, with its borders."""
        wanted, most = self._content.stretch or (self._content.height, self._content.height)
        return wanted + _BORDERS, most + _BORDERS

    @property
    def step(self) -> int:
        return self._content.step

    def _size_updated(
        self, size: Size, virtual_size: Size, container_size: Size, layout: bool = True
    ) -> bool:
        """The Resize event comes only after a first paint, which would have lines of the old size."""
        changed = super()._size_updated(size, virtual_size, container_size, layout)
        inner = Size(size.width - _BORDERS, size.height - _BORDERS)
        if inner != self._inner or not self._lines:
            self._inner = inner
            self._draw()
        return changed

    def _draw(self) -> None:
        if not self._given:
            return
        subject, frame, viewing = self._given
        width = (self._inner.width or self.app.size.width - _BORDERS) - _MARGINS
        viewing = viewing._replace(width=max(1, width), height=max(1, self._inner.height))
        heights = self.heights
        self._content = NOTHING if subject is None else self.view(subject, frame, viewing)
        if self.heights != heights:
            self.refresh(layout=True, repaint=False)
        # A cursor in sight stays in sight as the rows change. One that the user scrolled away from does not.
        was_in_sight = self._row_in_sight
        self._find_row()
        if self.virtual_size.height != self._content.height:
            self.virtual_size = Size(0, self._content.height)
            self._scroll_update(self.virtual_size)
        if was_in_sight:
            self._bring_row_into_sight()
        self._paint()

    def _paint(self) -> None:
        if not self._inner or not self.is_on_screen:
            self._lines = []
            return
        content, in_sight = self._content, self._in_sight()
        focused = self.screen.focused is self
        cursor = self._row if self.cursor and (focused or self.MARKS_WITHOUT_FOCUS) else None
        lines: list[Line] = [[(" ", ""), *line] for line in content.head]
        for index in in_sight:
            line = content.row(index)
            lines.append(self._marked(line) if index == cursor else [(" ", ""), *line])
        lines = lines or [[(" Nothing to show.", "dim")]]
        before, self._lines = self._lines, lines
        self._label_borders(in_sight, focused)
        if len(lines) != len(before):
            self.refresh()
        elif changed := [y for y, (old, new) in enumerate(zip(before, lines, strict=True)) if old != new]:
            self.refresh(*(Region(0, y, self._inner.width - 1, 1) for y in changed))

    def _marked(self, line: Line) -> Line:
        """The cursor's mark does not depend on colour."""
        marked = fitted([("›", "accent bold"), *line], self._inner.width - 1)
        return [(text, f"{style} selected") for text, style in marked]

    def _label_borders(self, in_sight: range, focused: bool) -> None:
        """New labels repaint the whole panel, so they are set only when they change."""
        content = self._content
        name: Line = [(f"{self._digit} ", "accent bold")] if self._digit else []
        name.append((content.title or self.TITLE, ""))
        title = name
        if len(in_sight) < content.length:
            title = [*name, (f" {in_sight.start + 1}–{in_sight.stop} of {content.length:,}", "dim")]
        room = self._inner.width - _TITLE_MARGINS
        for place, note in enumerate(filter(None, content.notes)):
            longer = [*title, ("  ", ""), *note]
            if place == 0 or cells(plain(longer)) <= room:
                title = longer
        title = [*title, *tabs_within(self._out_of_sight, room - cells(plain(title)))]
        palette = self.app.palette
        if (labels := (title, content.bottom, focused, palette)) == self._labels:
            return
        self._labels = labels
        text = text_of(title, palette)
        if focused and self.app.no_color:  # the border's colour cannot show it
            text = text.stylize("reverse", 0, len(plain(name)))
        self.border_title, self.border_subtitle = text, text_of(content.bottom or [], palette)

    def render_line(self, y: int) -> Strip:
        return strip_of(
            self._lines[y] if y < len(self._lines) else [], self._inner.width - 1, self.app.palette
        )

    def picture(self) -> list[Strip]:
        """As it is on the screen, borders and all, and in colour whatever the terminal has."""
        self._keeps_colours = True
        strips = self.render_lines(self.outer_size.region)
        self._keeps_colours = False
        return strips

    def get_line_filters(self) -> Sequence[LineFilter]:
        return () if self._keeps_colours else super().get_line_filters()

    # The cursor, and scrolling

    @property
    def cursor(self) -> str | None:
        """The key of the cursor's row."""
        keys = self._content.keys
        return keys[self._row] if keys else None

    @property
    def keys_in_sight(self) -> Sequence[str]:
        in_sight = self._in_sight()
        return self._content.keys[in_sight.start : in_sight.stop] if self._lines else ()

    def put_cursor(self, key: str | None) -> None:
        """With None, it goes back to where the content starts it."""
        self._chosen = key
        self._find_row()
        self._bring_row_into_sight()
        self._paint()

    def start_over(self) -> None:
        """From the next frame, the cursor is where the content starts it, and in sight."""
        self._chosen, self._row_in_sight = None, True

    def move(self, how: Move) -> None:
        """Moves the cursor if there is one, and scrolls what it cannot reach."""
        page, count = max(1, self._room - 1), self._content.length
        steps = {"up": -1, "down": 1, "page_up": -page, "page_down": page, "home": -count, "end": count}[how]
        row = self._nearest_keyed(self._row + steps, steps) if self._content.keys else self._row
        if row == self._row or abs(steps) > 1:
            self.scroll_to(y=self.scroll_y + steps, animate=False)
        if row != self._row:
            self._choose(row)

    def _choose(self, row: int) -> None:
        self._chosen, self._row, self._row_in_sight = self._content.keys[row], row, True
        self.scroll_to(y=max(row - self._room + 1, min(row, self.scroll_y)), animate=False)
        self._paint()
        self.post_message(self.Moved())

    def _find_row(self) -> None:
        content = self._content
        if self._chosen and self._chosen in content.keys:
            self._row = content.keys.index(self._chosen)
        elif content.keys:
            self._row = self._nearest_keyed(content.start, 1)
            if not self.FOLLOWS:
                self._chosen = self.cursor
        else:
            self._row = content.start

    def _bring_row_into_sight(self) -> None:
        if self._inner and self._row not in self._in_sight():
            self.scroll_to(y=self._row - (self._room - 1) // 2, animate=False)
        self._row_in_sight = True

    def _nearest_keyed(self, row: int, direction: int) -> int:
        keys = self._content.keys
        row = max(0, min(len(keys) - 1, row))
        onward, back = range(row, len(keys)), range(row, -1, -1)
        ways = (onward, back) if direction > 0 else (back, onward)
        return next((index for way in ways for index in way if keys[index]), row)

    @property
    def _room(self) -> int:
        return max(1, self._inner.height - len(self._content.head))

    def _in_sight(self) -> range:
        top = round(self.scroll_y)
        return range(top, min(self._content.length, top + self._room))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._row_in_sight = self._row in self._in_sight()
        self._paint()
        self.post_message(self.Moved())

    def on_focus(self) -> None:
        self._paint()

    def on_blur(self) -> None:
        self._paint()

    async def on_mouse_down(self, event: events.MouseDown) -> None:
        """A first click selects a row, and a second opens it."""
        offset, in_sight = event.get_content_offset(self), self._in_sight()
        if event.button != 1 or offset is None or not self._content.keys:
            return
        if offset.y < len(self._content.head):
            self.post_message(self.TitleClicked(text_at(self._lines[offset.y], offset.x)))
            return
        row = in_sight.start + offset.y - len(self._content.head)
        if row not in in_sight:
            return
        row = self._nearest_keyed(row, -1) if self.ROWS_WRAP else row
        if not self._content.keys[row]:
            return
        if row == self._row and self._had_focus:
            await self.run_action("app.open")
        else:
            self._choose(row)

    def focus_on_click(self) -> bool:
        self._had_focus = self.has_focus  # a click that brings the focus opens nothing
        return True
