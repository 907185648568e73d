"""Rebuild the shipped models, from scratch, on our own renderer: `python assets/rebuild.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from hemalux.cli import app

MODELS = Path(__file__).parent / "hemalux_assets" / "models"
PEOPLE = {"strong": 6000, "weak": 2000, "none": 1000}


def main() -> None:
    for signal, people in PEOPLE.items():
        with TemporaryDirectory() as folder:
            cohort = ["--signal", signal, "--people", str(people), "--frames", "2", "--seed", "1"]
            app(["simulate", folder, *cohort], standalone_mode=False)
            out = str(MODELS / f"demo-{signal}.hemalux")
            app(
                [
                    "train",
                    folder,
                    "--recipe",
                    "compact",
                    "--out",
                    out,
                    "--report",
                    f"{folder}/report.html",
                ],
                standalone_mode=False,
            )


if __name__ == "__main__":
    main()
