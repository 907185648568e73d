"""`hemalux train` on 1,000 and on 10,000 simulated people, and whom the larger model names."""

import csv
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import HEMALUX, run

with TemporaryDirectory() as scratch:
    model, costs = Path(scratch, "model"), {}
    for people in (1000, 10_000):
        images = Path(scratch, str(people))
        run(HEMALUX, "simulate", images, "--people", people, "--signal", "weak", "--seed", 1)
        if not costs:
            run(HEMALUX, "train", images, "--out", model)  # fills the cache
        costs[people] = run(HEMALUX, "train", images, "--out", model)
        print(f"{people:6} people {costs[people]}")
    print(f"{costs[10_000].seconds / costs[1000].seconds:.1f}× the time")

    new = Path(scratch, "new")
    run(HEMALUX, "simulate", new, "--people", 6000, "--signal", "weak", "--seed", 99, "--frames", 1)
    with (new / "metadata.csv").open() as table:
        negatives = [new / row["file_name"] for row in csv.DictReader(table) if "-" in row["label"]]
    readings = json.loads(run(HEMALUX, "predict", model, *negatives, "--json").output)
    wrong = sum("+" in (reading["label"] or "") for reading in readings)
    print(f"{wrong} of {len(negatives)} new RhD-negative people were named positive")
