"""Random numbers for the tests that are marked `seeded`."""

import os
import random


def rounds(count, *seeds):
    """A generator of random numbers for each round. VSPERF_TEST_ROUNDS multiplies the count."""
    for number in range(count * int(os.environ.get("VSPERF_TEST_ROUNDS", "1"))):
        print("round", number)
        yield random.Random(repr((number, *seeds)))
