"""`pgpnet graphs`: the graphs that training would build, as pictures and as GraphML."""

import logging
from pathlib import Path

import networkx as nx
import numpy as np

from pgp.datasets.config import load_data_config
from pgp.datasets.splits import read_split
from pgp.errors import UserError
from pgp.figures import figure
from pgp.files import atomic, new_run_folder

from .graphs import build_graphs
from .options import GraphsOptions

log = logging.getLogger(__name__)

_DRAWN_EDGES = 3  # the strongest of each drug; all of them would be a blot
_MOST_DRAWN_DRUGS = 150


def run(options: GraphsOptions) -> Path:
    data = load_data_config(options.data)
    log.info(f"Data: {data.root}")
    train = read_split(data, "train")
    if not train.photos:
        raise UserError("\n  ".join(["The train split has no usable labels.", *train.left_out[:5]]))
    for reason in train.left_out:
        log.warning(reason)
    graphs = build_graphs(train, data.names)
    folder = new_run_folder(options.project, options.name, options.exist_ok)
    for name, graph in vars(graphs).items():
        with atomic(folder / f"{name}.graphml") as temporary:
            nx.write_graphml(graph, temporary)
    _draw_network(folder / "cooccurrence.png", graphs.cooccurrence, "Prescribed for the same diagnoses (eq. 1)")
    _draw_network(folder / "coprescription.png", graphs.coprescription, "On the same prescription")
    _draw_sizes(folder / "size.png", graphs.size)
    log.info(f"Results are in {folder}")
    return folder


def _best_connected(graph: nx.Graph) -> list[int]:
    connected = [drug for drug in graph if set(graph[drug]) - {drug}]
    return sorted(connected or graph, key=lambda drug: -graph.degree[drug])[:_MOST_DRAWN_DRUGS]


def _draw_network(path: Path, graph: nx.Graph, title: str) -> None:
    shown = nx.Graph()
    shown.add_nodes_from(_best_connected(graph))
    for drug in list(shown):
        others = [(edge["weight"], other) for other, edge in graph[drug].items() if other != drug and other in shown]
        shown.add_weighted_edges_from((drug, other, weight) for weight, other in sorted(others)[-_DRAWN_EDGES:])
    weights = np.array([weight for *_, weight in shown.edges(data="weight")])
    places = nx.kamada_kawai_layout(shown, dist=_hops(shown))
    side = 5 + len(shown) ** 0.5
    with figure(path, 1.3 * side, side) as page:
        axes = page.subplots()
        nx.draw_networkx_edges(
            shown, places, ax=axes, width=4 * np.sqrt(weights / weights.max(initial=1e-9)), alpha=0.3
        )
        nx.draw_networkx_nodes(shown, places, ax=axes, node_size=120, node_color="lightskyblue")
        nx.draw_networkx_labels(shown, places, {drug: graph.nodes[drug]["name"] for drug in shown}, 8, ax=axes)
        axes.set_title(f"{title}: each drug's {_DRAWN_EDGES} strongest edges")
        axes.margins(0.1)
        axes.set_axis_off()


def _hops(graph: nx.Graph) -> dict[int, dict[int, int]]:
    """Distances for the layout, with unconnected drugs just further apart than any others."""
    hops = dict(nx.all_pairs_shortest_path_length(graph))
    far = max(max(row.values()) for row in hops.values()) + 1
    return {drug: {other: hops[drug].get(other, far) for other in graph} for drug in graph}


def _draw_sizes(path: Path, graph: nx.DiGraph) -> None:
    """Every edge is a ratio of two node sizes, so a bar for each drug says it all."""
    shown = set(_best_connected(graph))
    groups = [
        sorted(group & shown, key=lambda drug: graph.nodes[drug]["log_size"])
        for group in nx.weakly_connected_components(graph)
        if len(group) > 1
    ]
    drugs = [(graph.nodes[drug], f"C{index % 10}") for index, group in enumerate(groups) for drug in group]
    with figure(path, 9, 2 + 0.16 * len(drugs)) as page:
        axes = page.subplots()
        axes.barh(range(len(drugs)), [np.exp(node["log_size"]) for node, _ in drugs], color=[c for _, c in drugs])
        axes.set_yticks(range(len(drugs)), [node["name"] for node, _ in drugs], fontsize=8)
        axes.set(title="Relative size", xlabel="diagonal of the box; only bars of one colour compare")
        axes.margins(y=0.01)
