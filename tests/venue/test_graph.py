import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from confaudit.venue.graph import label_components

NODE_COUNT = 20
NODES = st.integers(0, NODE_COUNT - 1)


@given(st.lists(st.tuples(NODES, NODES), max_size=25))
def test_label_components_matches_scipy(edges):
    tails, heads = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(edges)), (tails, heads)), shape=(NODE_COUNT, NODE_COUNT))
    components = connected_components(graph, directed=False)[1].tolist()
    lowest_nodes = [components.index(component) for component in components]
    assert label_components(tails, heads, NODE_COUNT).tolist() == lowest_nodes
