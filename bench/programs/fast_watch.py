"""`agenttime watch` with a clock that runs SPEED times as fast from the moment BEGAN."""

import sys
import time

from agenttime_tui.cli import screen
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import roots
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.project.settings import Settings, data_folder

began, speed = map(float, sys.argv[1:])
library = Library(roots(), Store(data_folder()), Settings(), lambda: began + (time.time() - began) * speed)
sys.exit(screen.show(Watch(library, Selection())))
