"""Where torch computes: on a GPU where there is one."""

import numpy as np
import torch


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def seed_from(rng: np.random.Generator) -> None:
    torch.manual_seed(rng.integers(2**31))
    torch.backends.cudnn.deterministic = True


def low_precision() -> torch.autocast:
    """Training in bfloat16 is twice as fast where the hardware has it, and far slower where not."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device().type, torch.bfloat16, enabled=native)
