"""Connected components, without scipy.sparse.csgraph: importing it would add about 0.4 s to `assign`."""

import numpy as np

from confaudit.arrays import IntArray


def label_components(tails: IntArray, heads: IntArray, node_count: int) -> IntArray:
    """Label each node with the lowest node of its component. Edge `i` joins `tails[i]` and `heads[i]`."""
    labels = np.arange(node_count)
    while ((tail_labels := labels[tails]) != (head_labels := labels[heads])).any():
        np.minimum.at(labels, np.maximum(tail_labels, head_labels), np.minimum(tail_labels, head_labels))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels
