"""A forgotten run is erased, and stays so."""

import pytest
from processes import on_linux, with_limit
from runs import DAY, LONG_AGO, MINUTE, finished_run, live_run, watching, write_history


def files_with(user, text):
    return [path.name for path in user.data.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_a_forgotten_run_does_not_come_back(user):
    write_history(user.claude, 1)
    log, agent = live_run(user.claude, name="secret-project")
    log.write()
    user.text("history", "export", "all.jsonl")
    with watching() as watcher:
        watcher.look()
        user.text("history", "forget", "wf_live")
        agent.done()
        log.write()
        watcher.look()
    user.text("history", "import", "all.jsonl")
    assert [run["runs"] for run in user.json("runs")] == [["wf_past0"]]
    assert user.text("status") == ""
    assert "was forgotten" in user.run("report", log.folder).err
    assert b"secret-project" not in (user.data / "history.db").read_bytes()
    user.text("history", "forget", "--undo", "wf_live")
    assert len(user.json("runs")) == 2


def test_no_name_stays_on_disk_while_a_watch_is_open(user):
    secret = finished_run(user.claude, "wf_secret", LONG_AGO - DAY, name="quokka", project="/srv/quokka")
    for step in range(1, 8):  # its rows are written many times, among others that move them about
        secret.write(LONG_AGO - DAY + step * 8 * MINUTE)
        finished_run(user.claude, f"wf_{step}", LONG_AGO + step * DAY).write()
        user.text("runs")
    live_run(user.claude)[0].write()
    with watching() as watcher:
        watcher.look()
        assert files_with(user, b"quokka")
        user.text("history", "forget", "wf_secret")
        watcher.look()
        assert not files_with(user, b"quokka")


def test_no_name_stays_in_a_kept_status_line(user):
    live_run(user.claude, name="quokka")[0].write()
    user.text("report")
    assert "quokka" in user.text("status")
    user.text("history", "forget", "wf_live")
    assert not files_with(user, b"quokka")


def test_it_names_the_damaged_copy_that_still_has_the_run(user):
    finished_run(user.claude, name="quokka").write()
    user.text("runs")
    (user.data / "history.db").write_bytes((user.data / "history.db").read_bytes()[:-4096])
    user.text("doctor")
    outcome = user.run("history", "forget", "wf_done")
    [copy] = files_with(user, b"quokka")
    assert (outcome.status, copy in outcome.err, "Forgot" in outcome.err) == (1, True, False)
    assert user.json("runs") == []


@on_linux
@pytest.mark.parametrize("arguments", [["wf_past0"], ["--undo", "wf_past1"]])
def test_it_claims_nothing_that_it_could_not_save(user, arguments):
    write_history(user.claude, 2)
    user.text("history", "forget", "wf_past1")
    user.text("runs")
    process = user.start("history", "forget", *arguments, preexec_fn=with_limit("FSIZE", 0))
    told = process.communicate()[1]
    assert (process.returncode, "Forgot" in told, "can be read" in told) == (1, False, False)
    assert "Nothing was changed" in told
    assert [run["runs"] for run in user.json("runs")] == [["wf_past0"]]
