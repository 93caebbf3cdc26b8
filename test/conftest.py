import os
import sys
from pathlib import Path

from hypothesis import HealthCheck, settings

# Some tests import ONNX Runtime themselves, and it would report that to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# colcon runs pytest in the source folder, whose C part is not built: the installed package must
# come first, and the folder last, for testbed.
ROOT = Path(__file__).resolve().parents[1]
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT] + [str(ROOT)]

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
