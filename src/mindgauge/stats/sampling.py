"""A stratified sample in which every unit has the same chance."""

import numpy as np
from numpy.typing import NDArray


def systematic(
    strata: NDArray[np.intp], size: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Return the positions of `size` units, in random order (Madow, 1949).

    The units are lined up by stratum, and taken at even steps from a random start. So each stratum
    gets its share to within one.
    """
    units = len(strata)
    if size >= units:
        return random.permutation(units)
    line = np.lexsort((random.random(units), random.permutation(strata.max() + 1)[strata]))
    return random.permutation(line[(random.integers(units) + np.arange(size) * units) // size])
