"""Runs the newel command, and turns its notes into warnings and its errors into exceptions."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import NamedTuple

BUNDLED = Path(__file__).parent / "bin" / ("newel.exe" if sys.platform == "win32" else "newel")

# Options that Python does not spell as a parameter of the same name.
_SPELLINGS = {
    "drop-missing": "dropna()",
    "ignore": "drop()",
    "missing": "replace(..., nan)",
    "group": "groups",
    "seed": "random_state",
    "signal": "NewelSignalRegressor",
    "threads": "n_jobs",
    "time": "max_seconds",
    "weights": "sample_weight",
}

# The command quotes users' text, which stays as it is.
_QUOTED_OR_OPTION = re.compile(
    r'"(?:[^"\\]|\\.)*"'
    r"|--set (?P<key>\w+)=(?P<setting>[\w.]+)"
    r"|--(?P<option>[a-z][a-z-]*)(?: (?P<number>-?\d[\d.e+-]*))?"
)

# These notes only say what Newel chose, as it does in most fits, and so are no warnings.
_ROUTINE = re.compile(r'the method is |the ridge is |column ".*" is read as a time')
# After the fit, gaps are no news either.
_ROUTINE_LATER = re.compile(_ROUTINE.pattern + r"|X: missing inputs are modelled")


class Output(NamedTuple):
    """What a run printed, and its notes."""

    printed: bytes
    notes: list[str]


class NewelWarning(UserWarning):
    """A note from Newel, such as what it assumed about the data."""


class ExtrapolationWarning(NewelWarning):
    """Some rows have an input outside its training range."""


@contextmanager
def workspace() -> Iterator[Path]:
    """Give a temporary folder for the files of one run."""
    with tempfile.TemporaryDirectory(prefix="newel-") as folder:
        yield Path(folder)


def run(folder: Path, *arguments: str, verbose: bool = False) -> Output:
    """Run the command in a folder."""
    lines = []
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [_program(), *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                lines.append(line.rstrip("\n"))
                if verbose and not line.startswith(("note: ", "error: ", "hint: ")):
                    print(line, end="", flush=True)
        except BaseException:
            process.kill()  # a notebook interrupts Python alone
            raise
        status = process.wait()
        output.seek(0)
        printed = output.read()

    log = "\n".join(line for line in lines if not line.startswith("hint: "))
    progress, failed, error = f"\n{log}".partition("\nerror: ")
    notes = [_respell(note) for note in re.findall(r"^note: (.*)", progress, re.MULTILINE)]
    routine = _ROUTINE if arguments[0] == "fit" else _ROUTINE_LATER
    for note in notes:
        if not routine.match(note):
            warn(note)
    if status == 0:
        return Output(printed, notes)
    if failed:
        raise ValueError(_respell(error))
    raise RuntimeError(f"newel ended with status {status}: {log}")


def flags(**options: object) -> list[str]:
    """Spell options for the command. A list repeats its option, and None or False leaves it out."""
    spelled = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, list):
            spelled += [f"{flag}={item}" for item in value]
        elif value is True:
            spelled.append(flag)
        elif value is not None and value is not False:
            spelled.append(f"{flag}={value}")
    return spelled


def warn(note: str) -> None:
    """Warn at the line that called this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    category = ExtrapolationWarning if note.endswith("outside its training range") else NewelWarning
    warnings.warn(note, category, stacklevel=level)


def _program() -> str:
    name = os.environ.get("NEWEL")
    program = shutil.which(name) if name else shutil.which(str(BUNDLED)) or shutil.which("newel")
    if program is None:
        raise FileNotFoundError(
            f"found no command {name or 'newel'!r}; install this package with pip, or set NEWEL to the command's path"
        )
    return os.path.abspath(program)


def _respell(message: str) -> str:
    """Name a message's options as Python does."""

    def spell(found: re.Match[str]) -> str:
        option, number = found["option"], found["number"]
        if found["key"]:
            return "settings=" + repr({found["key"]: found["setting"]})
        if option is None:
            return found[0]
        name = _SPELLINGS.get(option, option.replace("-", "_"))
        if number is None:
            return name
        if option == "missing":
            return name.replace("...", number)
        return f"{name}=[{number}]" if option == "not-missing" else f"{name}={number}"

    return _QUOTED_OR_OPTION.sub(spell, message)
