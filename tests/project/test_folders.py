import pytest

from agenttime_tui.project.folders import project_folder


@pytest.mark.parametrize(
    ("start", "known", "project"),
    [
        ("src/shop/app/work", ["src/shop"], "src/shop"),
        ("src/shop/.claude/worktrees/one/app", ["src/shop"], "src/shop"),
        ("src/shop/app", ["src"], "src"),
        ("src/blog/posts", ["src"], "src/blog"),
        ("notes/work/refunds", [], "notes"),
        ("elsewhere", [""], None),
        ("", [""], ""),
    ],
)
def test_the_project_is_the_nearest_known_folder_or_repository(user, start, known, project):
    for folder in (
        "src/shop/app/work",
        "src/blog/.git",
        "src/shop/.claude/worktrees/one/.git",
        "notes/work",
        "work",
    ):
        (user.home / folder).mkdir(parents=True)
    found = project_folder(str(user.home / start), [str(user.home / folder) for folder in known])
    assert found == ("" if project is None else str(user.home / project))
