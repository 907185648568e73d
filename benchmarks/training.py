"""The whole default `train` command against one plain PyTorch fit of the paper's network.

python benchmarks/training.py IMAGE_SET
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import HEMALUX, run

with TemporaryDirectory() as scratch:
    train = [HEMALUX, "train", sys.argv[1], "--out", Path(scratch, "model")]
    run(*train)  # downloads the weights
    os.environ["HEMALUX_CACHE"] = scratch
    costs = {"hemalux train, the first time": run(*train), "hemalux train, again": run(*train)}
plain = run(sys.executable, Path(__file__).with_name("plain_torch.py"), "fit", sys.argv[1])
print(f"{'plain PyTorch, 30 epochs':<32}{plain}")
for name, cost in costs.items():
    print(f"{name:<32}{cost}   {plain.seconds / cost.seconds:.1f}× faster")
