"""The far end of ``processes.call``: jobs on standard input, a measurement on standard output."""

import gc
import json
import pickle
import sys
from dataclasses import asdict

if __name__ == "__main__":
    for job in pickle.load(sys.stdin.buffer):
        gc.collect()  # Or a warm-up's table could count towards the peak.
        measurement = job()
    print(json.dumps(asdict(measurement)))
