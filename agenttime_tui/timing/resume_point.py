"""Where a run can be taken up again. It is read from the logs when it is wanted, and never stored."""

from typing import Literal, NamedTuple

SessionClient = Literal["open", "background", "closed"]


class ResumePoint(NamedTuple):
    """Paths are as the logs have them, and so not yet safe to show. With no session, the logs are gone."""

    session: str = ""  # that holds the run's journal
    folder: str = ""  # in which that session began
    folder_exists: bool = False
    config: str = ""  # CLAUDE_CONFIG_DIR, if the client must be given it
    script: str = ""
    script_exists: bool = False
    has_args: bool | None = None  # None if the launch is not in the logs
    call: str = ""  # the id of the launching call, whose input has the args
    transcript: str = ""  # that holds that call
    client: SessionClient = "closed"
    job: str = ""  # by which a session in the background is opened
