"""Type aliases for NumPy arrays."""

import numpy as np
import numpy.typing as npt

type FloatArray = npt.NDArray[np.float64]
type BoolArray = npt.NDArray[np.bool_]
type IndexArray = npt.NDArray[np.intp]
type IntArray = npt.NDArray[np.int64]
