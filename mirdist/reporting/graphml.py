"""A run's miRNAs and their target genes as a network for Cytoscape."""

from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import pandas as pd

from mirdist.errors import InputError
from mirdist.reporting.output import xml_safe
from mirdist.reporting.spreadsheet import LIST_SEPARATOR
from mirdist.store.run import Run

LEADING_MIRNAS = 20
_TYPES = {"b": "boolean", "i": "int", "f": "double"}


def graphml_bytes(run: Run) -> bytes:
    if run.method not in ("mate", "activity", "modules"):
        way_out = ", or one dataset's network with --run" * (run.method == "screen")
        raise InputError(
            f"The {run.method} run {run.id} has no miRNA-gene network. Export its tables, to a "
            f"workbook or a folder{way_out}."
        )
    mirnas, genes, edges = _modules(run) if run.method == "modules" else _leaders(run)
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph, keys = Element("graph", id="mirdist", edgedefault="directed"), _Keys(root)
    keys.describe(pd.DataFrame({"name": [run.dataset]}), [graph])
    ids = {}
    for side, table in (("mirna", mirnas), ("gene", genes)):
        ids[side] = {name: f"{side}{number}" for number, name in enumerate(table[side])}
        nodes = [SubElement(graph, "node", id=node) for node in ids[side].values()]
        keys.describe(table.rename(columns={side: "name"}).assign(type=side), nodes)
    links = [
        SubElement(graph, "edge", source=ids["mirna"][mirna], target=ids["gene"][gene])
        for mirna, gene in zip(edges.pop("mirna"), edges.pop("gene"), strict=True)
    ]
    keys.describe(edges.assign(interaction="targets"), links)
    root.append(graph)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


class _Keys:
    """Gives elements their attributes, and declares each attribute once."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.declared: set[str] = set()

    def describe(self, table: pd.DataFrame, elements: list[Element]) -> None:
        for name in table.dropna(axis=1, how="all"):
            key = f"{elements[0].tag}_{name}"
            if key not in self.declared:
                self.declared.add(key)
                kind = _TYPES.get(table[name].dtype.kind, "string")
                declaration = {"for": elements[0].tag, "attr.name": name, "attr.type": kind}
                SubElement(self.root, "key", declaration, id=key)
            for element, value in zip(elements, table[name], strict=True):
                if not pd.isna(value):
                    SubElement(element, "data", key=key).text = _worded(value)


def _worded(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else xml_safe(value)


def _leaders(run: Run) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    table = run.table("ranking" if run.method == "mate" else "activity")
    mirnas = table[table["rank"] <= LEADING_MIRNAS]
    targets = run.table("targets").rename(columns={"genes": "gene"})
    edges = targets[targets["mirna"].isin(mirnas["mirna"])].explode("gene")
    genes = edges[["gene"]].drop_duplicates().merge(run.table("genes"), "left", "gene")
    return mirnas, genes.drop(columns="mirnas"), edges


def _modules(run: Run) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    table, pairs = run.table("modules"), run.table("pairs")
    called = table[table["called"]]
    if called.empty:
        raise InputError(
            "No module was called, so there is no network. A workbook or a folder of CSV files "
            "lists the candidates."
        )

    def members(side: str) -> pd.DataFrame:
        listed = called.rename(columns={f"{side}s": side}).explode(side)
        modules = listed["module"].astype(str).groupby(listed[side].to_numpy())
        return modules.agg(LIST_SEPARATOR.join).rename_axis(side).reset_index(name="modules")

    edges = pairs.merge(called[["module", "q_value"]].rename(columns={"q_value": "module_q_value"}))
    return members("mirna"), members("gene"), edges
