"""Keeps the readings that the status line is handed."""

from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.library.library import Library
from agenttime_tui.logs.places import account_of_transcript
from agenttime_tui.logs.status_input import StatusInput


def keep_readings(library: Library, given: StatusInput) -> None:
    now = library.clock()
    readings = given.readings(now)
    if readings or given.session:
        account = account_of_transcript(given.transcript, library.where)
        files = ReadingFiles(library.data_folder, account.folder)
        files.keep(readings, given.session, given.api_ms, lambda: given.last_active(now))
