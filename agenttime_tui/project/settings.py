"""The user's folders, and the optional `config.toml`."""

import os
import re
import sys
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from agenttime_tui.errors import Problem
from agenttime_tui.text import clean, did_you_mean
from agenttime_tui.timing.alert_kinds import AlertKind
from agenttime_tui.timing.model import DEFAULT_GAP_S, Rules
from agenttime_tui.timing.stage_titles import stage_key

if TYPE_CHECKING:
    from agenttime_tui.timing.prices import OwnPrice

_MAX_BYTES = 1 << 20
_NEEDS_SINGLE_QUOTES = r"needs single quotes, as in 'C:\temp'"


class Settings(NamedTuple):
    gap: float = DEFAULT_GAP_S
    wait_stages: tuple[str, ...] = ()
    leave_out: tuple[str, ...] = ()  # run ids, or their beginnings
    read_ahead: bool = True  # replay each workflow's script, in a sandbox, to learn what is left
    silence: tuple[str, ...] = ()  # kinds of alert
    bell: bool = True
    notify: bool = True
    on_alert: str = ""
    telemetry: str = ""  # the file or folder that an OpenTelemetry Collector writes
    prices: "tuple[OwnPrice, ...]" = ()

    @property
    def rules(self) -> Rules:
        return Rules(self.gap, frozenset(map(stage_key, self.wait_stages)))


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", "~/.local/share")


def config_path() -> str:
    return os.path.join(_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def _folder(variable: str, default: str) -> str:
    """As platformdirs has them; importing it would cost `status` a third of its time."""
    if home := os.environ.get("AGENTTIME_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    base = os.environ.get(variable) or default
    if sys.platform == "darwin":
        base = "~/Library/Application Support"
    elif sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    return os.path.join(os.path.expanduser(base), "agenttime")


def read_settings(path: str) -> Settings:
    if not os.path.exists(path):
        return Settings()
    import tomllib

    try:
        if os.path.getsize(path) > _MAX_BYTES:
            raise Problem(f"{path}: larger than 1 MB, which no settings file is")
        with open(path, encoding="utf-8-sig") as file:
            text = file.read().replace("\xa0", " ")  # pasted text can have no-break spaces
        table = tomllib.loads(text)
    except UnicodeDecodeError:
        raise Problem(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        last_line = text.rstrip().count("\n") + 1
        cause = clean(str(error)).replace("at end of document", f"at the end of line {last_line}")
        if re.search(r'"[A-Za-z]:\\(?!\\)', text):
            cause += f". A Windows path {_NEEDS_SINGLE_QUOTES}"
        raise Problem(f"{path}: not valid TOML: {cause}") from None
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = next((field for field in Settings._fields if stage_key(field) == stage_key(key)), "")
        try:
            if not name:
                nearest = did_you_mean(key, Settings._fields)
                raise ValueError(f"is not a setting; they are {', '.join(Settings._fields)}.{nearest}")
            if name in values:
                raise ValueError("is set twice")
            values[name] = _setting(name, value)
        except ValueError as error:
            lines = enumerate(text.split("\n"), 1)
            line = next((number for number, line in lines if line.lstrip(" \t\"'[").startswith(key)), 1)
            raise Problem(f"{path}, line {line}: {clean(key)} {error}") from None
    return Settings(**values)


def _setting(name: str, value: object) -> object:
    if name == "prices":
        from agenttime_tui.project.own_prices import own_prices

        return own_prices(value)
    checked: Any = _checked(Settings._field_defaults[name], value)
    if name == "silence":
        return tuple(map(_alert_kind, checked))
    if name == "leave_out":  # an id has no comma or space, so several may share one pair of quotes
        return tuple(re.findall(r"[^\s,;]+", " ".join(checked)))
    return checked


def _checked(default: object, value: object) -> object:
    """`value` as the type of `default`."""
    if isinstance(default, bool):
        if str(value).lower() not in ("true", "false"):
            raise ValueError("must be true or false")
        return str(value).lower() == "true"
    if isinstance(default, float):
        return _minutes_s(value)
    if isinstance(default, tuple):
        items = value.split(",") if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ValueError('must be a list of names, such as ["Base"]')
        return tuple(filter(None, map(clean, items)))
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    if re.search(r"\b[A-Za-z]:[\b\t\n\f\r]", value):  # in double quotes, C:\temp has a tab
        raise ValueError(f"has a Windows path, which {_NEEDS_SINGLE_QUOTES}")
    return value


def _alert_kind(typed: str) -> str:
    kinds = {stage_key(kind): kind for kind in get_args(AlertKind)}
    if stage_key(typed) not in kinds:
        raise ValueError(f"names {typed}, which is no kind of alert; they are {', '.join(kinds.values())}")
    return str(kinds[stage_key(typed)])


def _minutes_s(value: object) -> float:
    from agenttime_tui.project.amounts import duration_s  # `status` needs it only where a gap is set

    seconds = duration_s(str(value), bare_unit_s=60)
    if not seconds or seconds >= 1e9:
        raise ValueError('must be a number of minutes, or a time such as "90s" or "1h30"')
    return seconds
