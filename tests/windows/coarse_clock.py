"""Makes time.time tick 64 times a second under Wine, as it does on Windows.

Dask waits at its start for five equal readings of that clock, which Wine's finer one never gives.
"""

import time

fine_time = time.time
time.time = lambda: int(fine_time() * 64) / 64
