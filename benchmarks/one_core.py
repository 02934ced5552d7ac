"""Import this first to run on one core. Polars and PyTorch size their thread pools only once."""

import os

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
os.environ["OMP_NUM_THREADS"] = "1"
