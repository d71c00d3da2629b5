"""A stratified sample in which every unit has the same chance."""

import numpy as np
from numpy.typing import NDArray


def systematic(
    strata: NDArray[np.intp], clusters: NDArray[np.intp], size: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Return the positions of `size` units, in random order (Madow, 1949).

    The units are lined up by stratum, then by cluster, and taken at even steps from a random start.
    So each stratum gets its share to within one, and no cluster gives two while another could give
    its first, if they are of one size.
    """
    units = len(strata)
    if size >= units:
        return random.permutation(units)
    shuffled = (random.permutation(each.max() + 1)[each] for each in (clusters, strata))
    line = np.lexsort((random.random(units), *shuffled))
    return random.permutation(line[(random.integers(units) + np.arange(size) * units) // size])
