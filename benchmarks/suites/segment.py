"""``segment`` on photographs enlarged to one megapixel, with a camera's grain added."""

import numpy as np
from PIL import Image

import tightcut as tc
from benchmarks.harness import print_table, timed

IMAGES = ["camera", "chelsea", "coffee"]
SIZE = 1200, 834
GRAIN = 4  # of 255


def run(data, only):
    scribbles = np.zeros(SIZE[::-1], int)
    scribbles[20:25, 20:-20], scribbles[400:405, 400:700] = 1, 2
    requests = {
        "2 segments": {},
        "8 segments": {"n_segments": 8},
        "scribbles": {"scribbles": scribbles},
    }
    rows = {}
    for name in only or IMAGES:
        with Image.open(data / "images" / f"{name}.png") as picture:
            image = np.asarray(picture.resize(SIZE))
        image = image + np.random.default_rng(0).normal(0, GRAIN, image.shape)
        rows[name] = {}
        for title, options in requests.items():
            tc.segment(image, **options)  # loads the kernels
            rows[name][title] = timed(tc.segment, image, n_jobs=1, **options)[1]
    print_table("Seconds for one megapixel (target: 5)", rows)
