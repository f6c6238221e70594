"""What a target file says, for one species and one kind of evidence, before any renaming."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mirdist.data.io.files import local_file
from mirdist.data.names.gene_ids import species_name
from mirdist.data.names.mirna_spelling import SIMULATED, prefix_of, spelled
from mirdist.data.targets.columns import target_columns
from mirdist.data.targets.gmt import is_gmt, pairs_of_dict, read_gmt
from mirdist.data.targets.pairs import Pairs
from mirdist.errors import InputError, some

_STRONG, _REFUTED, _WEAK = "functionalmti", "nonfunctionalmti", "functionalmtiweak"
_EVIDENCE = {"strong": {_STRONG}, "assayed": {_STRONG, _REFUTED}, "all": {_STRONG, _WEAK}}
_SUPPORT_TYPES = {_STRONG, _REFUTED, _WEAK, "nonfunctionalmtiweak"}
_ASSAY = re.compile("reporter assay|western blot|immunoblot", re.IGNORECASE)
# A virus's miRNAs target its host's genes.
_VIRUSES = re.compile(r"ebv|kshv|[hm]cmv|hsv\d|hiv1|hhv6b|[bj][kc]v|sv40|mcv|mghv|hbv")
_GENE_LIST_SIGN = re.compile(r"\s*(?:///|[,;|])\s*")
_NO_NAME = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "---"}


@dataclass(frozen=True)
class TargetFile:
    format: str
    pairs: Pairs
    species: str | None  # whose rows were kept, if the file names any
    by_family: bool = False  # the pairs name TargetScan's families or seeds
    has_evidence: bool = False
    entrez: dict[str, str] = field(default_factory=dict)  # of each gene name, where stated
    notes: list[str] = field(default_factory=list)


def read_target_file(source: Any, name: str, species: str | None, evidence: str) -> TargetFile:
    """Read a file, DataFrame or dict. With no `species`, the file's commonest one is taken."""
    if isinstance(source, Mapping):
        return _of_one_species("dict", name, pairs_of_dict(source), species)
    if not isinstance(source, pd.DataFrame) and is_gmt(path := local_file(source, "--targets")):
        return _of_one_species("GMT", name, read_gmt(path), species)

    form, table = target_columns(source, name)
    notes, stated = [], None
    if columns := [column for column in ("mirna_species", "gene_species") if column in table]:
        named = [_each(table[column], lambda text: species_name(text) or "") for column in columns]
        agreeing = (named[0] == named[-1]) | (named[0] == "")
        if present := Counter(filter(None, named[-1][agreeing] if agreeing.any() else named[-1])):
            stated = _chosen_species(name, present, species)
            keep = np.all([(one == stated) | (one == "") for one in named], axis=0)
            if not keep.all():
                notes.append(f"left out {(~keep).sum():,} rows of other species")
            table = table[keep]
    if "support" in table:
        table = _with_evidence(name, table, evidence, notes)

    entrez: dict[str, str] = {}
    if "entrez" in table:
        ids = Pairs.of(table["gene"], _each(table["entrez"], _entrez_id))
        once = np.bincount(ids.mirna_codes)[ids.mirna_codes] == 1
        entrez = dict(
            zip(ids.mirnas[ids.mirna_codes[once]], ids.genes[ids.gene_codes[once]], strict=True)
        )
    pairs = Pairs.of(_each(table["mirna"], _name), _each(table["gene"], _name))
    if any(map(_GENE_LIST_SIGN.search, pairs.genes)):
        pairs = pairs.with_genes([_GENE_LIST_SIGN.split(cell) for cell in pairs.genes])
    read = _of_one_species(form, name, pairs, stated or species)
    return TargetFile(
        form,
        read.pairs,
        stated or read.species,
        by_family=form == "TargetScan families",
        has_evidence="support" in table,
        entrez=entrez,
        notes=notes + read.notes,
    )


def _each(column: pd.Series, function: Callable[[str], Any]) -> np.ndarray:
    """Apply a function to a column, once for each distinct cell."""
    codes, cells = pd.factorize(column.to_numpy(dtype=object))
    return np.array([function(cell) for cell in cells], dtype=object)[codes]


def _name(cell: str) -> str:
    return "" if cell.lower() in _NO_NAME else cell


def _entrez_id(cell: str) -> str:
    match = re.fullmatch(r"([1-9]\d*)([.,]0)?", cell)
    return match[1] if match else ""


def _with_evidence(name: str, table: pd.DataFrame, evidence: str, notes: list[str]) -> pd.DataFrame:
    kinds = _each(table["support"], lambda cell: re.sub(r"[\W_]", "", cell.lower()))
    keep = pd.Series(kinds).isin(_EVIDENCE[evidence]).to_numpy()
    if evidence == "assayed" and "experiments" in table:
        # miRTarBase's own table of assayed pairs has a few rows that it labels weak.
        assays = _each(table["experiments"], lambda cell: bool(_ASSAY.search(cell))).astype(bool)
        keep = keep | (assays & (kinds == _WEAK))
    if len(table) and not keep.any():
        raise InputError(
            f"{name} has no row with {evidence} evidence: its Support Type is "
            f"{some(sorted(set(table['support'])), 4)}. Give --evidence all to use weak evidence "
            "too, or remove that column to use every row."
        )
    notes.append(f"{evidence} evidence")
    if unknown := (~pd.Series(kinds).isin(_SUPPORT_TYPES)).sum():
        notes.append(f"left out {unknown:,} rows with no known Support Type")
    return table[keep]


def _of_one_species(form: str, name: str, pairs: Pairs, species: str | None) -> TargetFile:
    """Drop the miRNAs whose prefix is another species'."""
    if not len(pairs):
        raise InputError(f"{name} holds no pair of a miRNA and a gene. Check that it is complete.")
    prefixes = [prefix_of((spelled(mirna, None) or [mirna])[0]) or "" for mirna in pairs.mirnas]
    owners = [
        "" if one == SIMULATED or _VIRUSES.fullmatch(one) else species_name(one) or ""
        for one in prefixes
    ]
    if not (present := Counter(filter(None, owners))):
        return TargetFile(form, pairs, None)
    species = _chosen_species(name, present, species)
    kept = [
        [m] if owner in ("", species) else [] for m, owner in zip(pairs.mirnas, owners, strict=True)
    ]
    if all(kept):
        return TargetFile(form, pairs, species)
    notes = [f"left out {kept.count([]):,} miRNAs of other species"]
    return TargetFile(form, pairs.with_mirnas(kept), species, notes=notes)


def _chosen_species(name: str, present: Counter[str], species: str | None) -> str:
    commonest = sorted(present, key=lambda one: (-present[one], one))
    if species is None:
        return commonest[0]
    if species in present:
        return species
    raise InputError(
        f"Species mismatch: the samples are {species}, but {name} has targets for "
        f"{some(commonest, 4)}. Give --targets for {species}, or correct --species."
    )
