"""Arrays in, numbers out. Reading needs only ONNX Runtime; `training` needs the `train` extra."""

import os

# Both libraries report home unless told before they are imported. Child processes inherit this.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
