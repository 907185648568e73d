"""The black box: camera, laser, the scan procedure, and a simulation of the whole."""

import os

# FFmpeg would print its own complaints beside our message. It reads this when it is first used.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
