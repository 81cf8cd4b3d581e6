"""Keeps the readings that the status line is handed, and reads the logs that they are set against."""

from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.library.library import Library
from agenttime_tui.logs.places import Account, account_of_transcript
from agenttime_tui.logs.status_input import StatusInput
from agenttime_tui.timing.readings import LOOK_BACK_S


def keep_readings(library: Library, given: StatusInput) -> None:
    now = library.clock()
    readings = given.readings(now)
    if readings or given.session:
        account = account_of_transcript(given.transcript, library.where)
        files = ReadingFiles(library.data_folder, account.folder)
        files.keep(readings, given.session, given.api_ms, lambda: given.last_active(now))


def catch_up_with_use(library: Library) -> None:
    """Read the recent sessions of each account that has readings, since they spend its windows too."""
    now = library.clock()
    for folder in library.where.claude:
        if ReadingFiles(library.data_folder, folder).sizes(now - LOOK_BACK_S, now):
            library.catching_up.with_sessions_since(Account("claude", folder).roots, now - LOOK_BACK_S)
