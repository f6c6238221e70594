"""What a run was made from, for people who get its report. It shows no folder or address."""

from typing import Any

from mirdist.store.run import Run

METHOD_NAMES = {
    "mate": "maTE",
    "rce": "SVM-RCE",
    "activity": "miRNA activity",
    "modules": "miRNA-mRNA modules",
    "screen": "Screen",
}
_ROLES = {"data": "Genes", "mirna": "miRNAs", "targets": "Targets", "gene_sets": "Gene sets"}


def parameters_of(run: Run) -> list[tuple[str, str]]:
    return [(name, worded(value)) for name, value in run.parameters.items()]


def worded(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(worded, value)) or "not given"
    return "not given" if value is None else str(value)


def inputs_of(run: Run) -> list[tuple[str, str]]:
    """Each input's role, and its name with its checksum."""
    described = []
    for key, role in _ROLES.items():
        records = run.inputs.get(key, [])
        for record in records if isinstance(records, list) else [records]:
            checksum = f", SHA-256 {record['checksum']}" if record.get("checksum") else ""
            described.append((role, f"{record['name']}{checksum}"))
    return described
