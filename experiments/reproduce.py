"""Runs every study in this folder, draws the report, and tests the claims in claims.py. `make reproduce` calls it."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import benchmark
import claims

from acerlab import report

STUDIES = Path(__file__).parent
# These flags train just enough to exercise all the code, and far too little to learn.
QUICK = ["--seeds=2", "--dialogues=50", "--eval-every=10", "--eval-dialogues=5"]


def sweeps(domains: Path | None) -> dict[str, list[str]]:
    """Returns the command-line arguments of each sweep, keyed by the name of its output folder."""
    all_sweeps = {path.stem: [str(path)] for path in sorted(STUDIES.glob("*.toml"))}
    if domains is None:
        return all_sweeps
    for arguments in all_sweeps.values():
        arguments.append(f"--domain={domains / 'CamRestaurants-rules.json'}")
    for name in ("SFRestaurants", "Laptops11"):  # the other two domains of PyDial's benchmark
        all_sweeps[f"tuned-{name}"] = [
            str(STUDIES / "tuned.toml"),
            f"--domain={domains / name}-rules.json",
            "--seeds=5",
        ]
    return all_sweeps


def sweep(arguments: list[str]) -> float:
    """Runs one sweep and returns its estimate of the remaining seconds. Exits if the sweep fails or is stopped."""
    command = [sys.executable, "-m", "acerlab", "sweep", *arguments, "--json"]
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode:
        sys.exit(finished.returncode)
    return float(json.loads(finished.stdout)["seconds_left"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domains", type=Path, metavar="DIR", help="PyDial's three domains, not the built-in one")
    parser.add_argument("--quick", action="store_true", help="a few dialogues of each, as a test")
    parser.add_argument("--out", type=Path, metavar="DIR", help="[runs/reproduce, with -pydial or -quick]")
    flags = parser.parse_args()
    out = flags.out or Path("runs", "reproduce" + "-pydial" * bool(flags.domains) + "-quick" * flags.quick)

    planned = {
        name: [*arguments, f"--out={out / name}", *QUICK * flags.quick]
        for name, arguments in sweeps(flags.domains).items()
    }
    print("To time this machine, each variant first trains one seed, or on a GPU one population.\n", flush=True)
    left = {name: sweep([*arguments, "--estimate"]) for name, arguments in planned.items()}
    for name, arguments in planned.items():
        minutes = round(sum(left.values()) / 60)
        print(f"{len(left)} studies are left, and will take about {minutes // 60} h {minutes % 60} min.\n", flush=True)
        sweep(arguments)
        del left[name]

    studies = report.read(*(out / name for name in planned), dialogues=5 if flags.quick else 1000)
    page = report.write(studies, out / "report")
    named = {study.name: study for study in studies}
    tuned = [*(study for study in studies if study.name.startswith("tuned")), named["slot-cost"]]
    tables = {"claims": claims.table(named), "benchmark": benchmark.table(tuned)}
    for name, table in tables.items():
        page.with_name(f"{name}.md").write_text(table, "utf-8")
        print(table)
    print(f"The figures are in {page}")


if __name__ == "__main__":
    main()
