import os
import sys
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings

# Some tests import ONNX Runtime themselves, and it would report that to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The tests run side by side, and more threads would only wait for each other.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
# Humble always checks the type of each field of a message. The nodes that tests start inherit this.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

# colcon runs pytest in the source folder, whose C part is not built: the installed package must
# come first, and the folder last, for testbed.
ROOT = Path(__file__).resolve().parents[1]
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT] + [str(ROOT)]

# Hypothesis also draws the constants of whichever source files are loaded, which undoes the seed.
if providers := sys.modules.get("hypothesis.internal.conjecture.providers"):
    providers._get_local_constants = lambda: providers._local_constants

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    # Shrinking a failure of a simulated loop takes many minutes.
    phases=(Phase.explicit, Phase.generate),
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
