"""The sandbox's own program: child.py ENGINE_FOLDER MEMORY_BYTES TURN_SECONDS

It gives the engine no host function. It only calls the harness, passes lines to and from the parent, and
runs the engine's pending jobs. It imports nothing of ours, and nothing slow.
"""

import _thread
import os
import sys
import time
from _queue import SimpleQueue

_HARNESS = (
    "builtins",
    "context",
    "run",
    "jobs",
    "facts",
    "source",
    "fields",
    "stand_ins",
    "text_tests",
    "probes",
    "lessons",
    "draws",
    "outlook",
    "futures",
    "calls",
    "main",
)
_STACK_BYTES = 700 << 10  # the main thread has 1 MB on Windows


def main(engine_folder: str, memory_bytes: str, turn_s: str) -> None:
    lines: SimpleQueue[str] = SimpleQueue()
    _thread.start_new_thread(_listen, (lines,))
    sys.path.append(engine_folder)
    try:
        # The `quickjs` package only wraps this, and takes 20 ms to import.
        import _quickjs  # type: ignore[import-not-found]
    except ImportError:
        return _say('{"trouble":"no_engine"}')
    engine = _quickjs.Context()
    step = engine.eval(_harness())
    engine.set_memory_limit(int(memory_bytes))
    engine.set_max_stack_size(_STACK_BYTES)
    engine.set_time_limit(float(turn_s))
    _give_up_files()

    def run_jobs() -> str:
        """Names the limit that cut a job short, if one did."""
        trouble, jobs, deadline = "", 0, time.process_time() + float(turn_s)
        while True:
            try:
                if not engine.execute_pending_job():
                    return trouble
            except _quickjs.JSException as error:
                if trouble:
                    raise
                trouble, deadline = _limit_in(error), time.process_time() + float(turn_s)
            jobs += 1
            # Many short jobs escape the engine's own limit, and it cannot drop them.
            if not jobs % 16 and time.process_time() > deadline:
                raise TimeoutError

    try:
        reply, said_at = "", 0.0
        while (order := step(reply)) != "end":
            if order == "jobs":
                reply = run_jobs()
            elif order == "read":
                reply = lines.get()
            elif order == "late?":
                reply = "yes" if time.process_time() - said_at > 2 * float(turn_s) else "no"
            else:
                _say(order)
                said_at = time.process_time()
    except Exception as error:
        return _say(f'{{"trouble":"{_limit_in(error)}"}}')


def _listen(lines: "SimpleQueue[str]") -> None:
    """The pipe closes when the parent ends, however that comes about."""
    try:
        for line in sys.stdin.buffer:
            lines.put(line.decode(errors="replace"))
    finally:
        os._exit(0)


def _harness() -> str:
    """One closure, so that a script can name nothing in it."""
    parts = []
    for name in _HARNESS:
        with open(os.path.join(os.path.dirname(__file__), f"{name}.js"), encoding="utf-8") as file:
            parts.append(file.read())
    return "(() => {'use strict';\n" + "\n".join(parts) + "\nreturn step })()"


def _give_up_files() -> None:
    """A second fence, behind the engine: no new file or socket, and no core dump with a result in it."""
    if sys.platform != "win32":
        import resource

        for limit in (
            resource.RLIMIT_CORE,
            resource.RLIMIT_FSIZE,
            resource.RLIMIT_NPROC,
            resource.RLIMIT_NOFILE,
        ):
            resource.setrlimit(limit, (0, 0))


def _limit_in(error: Exception) -> str:
    if isinstance(error, TimeoutError) or str(error).startswith("InternalError: interrupted"):
        return "too_slow"
    # With no memory left for an error, the engine throws null.
    if isinstance(error, MemoryError) or str(error).startswith(("InternalError", "null")):
        return "too_large"
    return "threw"


def _say(line: str) -> None:
    sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    finally:
        os._exit(0)  # the listening thread holds a lock that a tidy exit would wait for
