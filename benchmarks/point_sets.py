"""The labelled tables of the data folder."""

import gzip

import numpy as np


def load_points(data, name):
    """Return the rows of usps, pendigits, spam or mnist, and their classes."""
    folder = data / "points"
    if name == "usps":
        with np.load(folder / "usps.npz") as arrays:
            return arrays["X"], arrays["y"]
    if name == "mnist":
        images = _read_idx(folder / "mnist", "images-idx3", header=16).reshape(-1, 784)
        return images, _read_idx(folder / "mnist", "labels-idx1", header=8)
    if name == "pendigits":
        table = np.loadtxt(folder / "pendigits.csv", delimiter=",")
        return table[:, :-1], table[:, -1].astype(int)
    table = np.loadtxt(folder / "spambase.csv", str, delimiter=",", skiprows=1)
    points = table[:, :-1].astype(float)
    return (points - points.mean(axis=0)) / points.std(axis=0), table[:, -1]


def _read_idx(folder, kind, header):
    files = (folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
    contents = (gzip.decompress(file.read_bytes()) for file in files)
    return np.concatenate([np.frombuffer(content, np.uint8, offset=header) for content in contents])
