"""PAM against R's cluster::pam. Needs Rscript with the package `cluster`."""

import subprocess

import numpy as np
import pytest

from tests.support.distances import blobs, guided, our_medoids, overlapping, total, unguided

SCRIPT = """
args <- commandArgs(TRUE)
n <- as.integer(args[2])
distances <- as.dist(matrix(readBin(args[1], "double", n * n), n))
cat(cluster::pam(distances, as.integer(args[3]), diss = TRUE)$id.med - 1)
"""


def r_medoids(distances, k, folder):
    distances.astype(float).tofile(folder / "distances")
    command = ["Rscript", "-e", SCRIPT, folder / "distances", len(distances), k]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return np.array(done.stdout.split(), int)


@pytest.mark.parametrize("kind", [overlapping, unguided, guided])
@pytest.mark.parametrize("k", [5, 20, 40])
@pytest.mark.parametrize("seed", range(2))
def test_total_distance_is_within_one_percent(kind, k, seed, tmp_path):
    distances = kind(seed, n=600)
    theirs = total(distances, r_medoids(distances, k, tmp_path))
    ratio = total(distances, our_medoids(distances, k)) / theirs
    print(f"{kind.__name__}, K = {k}: {ratio:.5f} of R's total")
    assert ratio == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_medoids_of_separate_blobs_are_the_same(seed, tmp_path):
    distances = blobs(seed)
    assert set(our_medoids(distances, 8)) == set(r_medoids(distances, 8, tmp_path))
