"""Write the same values in each format, as its real writer lays them out."""

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[np.generic]]
