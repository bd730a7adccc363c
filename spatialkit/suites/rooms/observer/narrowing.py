"""Ruling out offsets between two things that no place of some third thing agrees with."""

import numpy as np
import scipy  # its fft is slow to import, and is loaded only when it is first used

from spatialkit.suites.rooms.observer.relations import Bools, Ints

Tables = dict[tuple[int, int], Bools]  # for two entities, which offsets of the second from the first may hold
# Offsets are taken modulo this, so that their sums are a small convolution. It can only rule out less.
_SIDE = 48
_ROUNDS = 3


def narrowed(tables: Tables, offsets: Ints) -> Tables:
    """Tables with the same solutions, and fewer dead ends."""
    size, (x, y) = 1 + max(a for a, _ in tables), (offsets % _SIDE).T
    folded = np.zeros((size, size, _SIDE, _SIDE), bool)
    folded[range(size), range(size), 0, 0] = True
    for pair, table in tables.items():
        folded[pair][x[table], y[table]] = True
    first, second = np.triu_indices(size, 1)
    mirror = -np.arange(_SIDE) % _SIDE
    for third in [*range(size)] * _ROUNDS:
        spectra = scipy.fft.rfft2(folded[third].astype(np.float32))
        folded[first, second] &= scipy.fft.irfft2(spectra[first].conj() * spectra[second]) > 0.5
        folded[second, first] = folded[first, second][:, mirror][:, :, mirror]
    return {pair: table & folded[pair][x, y] for pair, table in tables.items()}
