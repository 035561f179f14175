"""The `acerlab` command. It handles `report` itself, and execs the C++ program for every other subcommand."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

BAD_INPUT = 2


def fail(message: str, code: int = BAD_INPUT) -> NoReturn:
    print("acerlab:", *message.splitlines(), file=sys.stderr)
    sys.exit(code)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(f"{message}; see {self.prog} --help")


def report(words: list[str]) -> None:
    parser = Parser("acerlab report", description="Draw runs and studies on one HTML page", allow_abbrev=False)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="a folder that train or sweep made")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the page and its figures [reports/FIRST-DIR]")
    parser.add_argument("--dialogues", type=int, default=1000, metavar="N", help="test dialogues a policy [1000]")
    flags = parser.parse_intermixed_args(words)
    try:
        from acerlab.report import page_in, read, write

        out = flags.out or Path("reports", flags.folders[0].resolve().name)
        page_in(out)  # fail on a bad output folder before the slow evaluation
        print(write(read(*flags.folders, dialogues=flags.dialogues), out))
    except ModuleNotFoundError as error:
        fail(f"report needs {error.name}; pip install matplotlib", 1)
    except ValueError as error:
        fail(str(error))
    except OSError as error:
        fail(str(error), 1)
    except KeyboardInterrupt:
        fail("stopped", 1)


def main() -> None:
    if sys.argv[1:2] == ["report"]:
        report(sys.argv[2:])
        return
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / "acerlab")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
