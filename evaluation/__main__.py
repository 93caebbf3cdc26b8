import os

# Each core has a process of its own.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from .command import main

raise SystemExit(main())
