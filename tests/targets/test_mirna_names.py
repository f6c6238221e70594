import numpy as np
import pytest

from mirdist import InputError
from mirdist.data.names.mirna_names import current_mirna_names
from mirdist.data.names.mirna_spelling import spelled
from mirdist.options.shared import NameOptions

ALIASES = """\
MI0000077\thsa-mir-21;
MIMAT0000062\thsa-let-7a;hsa-let-7a-5p;
MIMAT0000076\thsa-miR-21;hsa-miR-21-5p;
MIMAT0004494\thsa-miR-21*;hsa-miR-21-3p;
MIMAT0000445\thsa-miR-126;hsa-miR-126-3p;
MIMAT0000444\thsa-miR-126*;hsa-miR-126-5p;
MIMAT0000101\thsa-miR-103;hsa-miR-103a;hsa-miR-103a-3p;
MIMAT0000104\thsa-miR-107;
MIMAT0000685\thsa-miR-34b;hsa-miR-34b*;hsa-miR-34b-5p;
MIMAT0004676\thsa-miR-34b;hsa-miR-34b-3p;
"""


@pytest.fixture
def with_aliases(tmp_path):
    (path := tmp_path / "aliases.txt").write_text(ALIASES)
    return NameOptions(mirna_names=path)


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("HSA-MIR-20A-5P", "hsa-miR-20a-5p"),
        ("has-mir-21-5P ", "hsa-miR-21-5p"),
        ("miR-21", "hsa-miR-21"),
        ("MicroRNA\u20113907", "hsa-miR-3907"),
        ("hsa.miR.16.1.3p", "hsa-miR-16-1-3p"),
        ("mmu_let_7a_5p", "mmu-let-7a-5p"),
        ("hsa-miR-21-star_st", "hsa-miR-21*"),
        ("hsa-miR-124-3p.2", "hsa-miR-124-3p"),
        ("hsa-miR-496.1", "hsa-miR-496"),
        ("MIMAT0000062_st", "MIMAT0000062"),
        ("MIMAT0000062,MIMAT0000076", "MIMAT0000062 MIMAT0000076"),
        ("hsa-miR-192-5p/215-5p", "hsa-miR-192-5p hsa-miR-215-5p"),
        ("mmu-miR-27a-3p, miR-30b-5p", "mmu-miR-27a-3p mmu-miR-30b-5p"),
        ("pre-miRNA processing", ""),
        ("LIN28A", ""),
        ("KEGG_GLYCOLYSIS", ""),
    ],
)
def test_spellings(written, names):
    assert spelled(written, "hsa") == names.split()


def test_arms_come_from_mirbase_and_are_never_guessed(with_aliases):
    current = {
        "miR-21": "hsa-miR-21-5p",
        "hsa-miR-21*": "hsa-miR-21-3p",
        "hsa-miR-126": "hsa-miR-126-3p",
        "hsa-miR-126-star_st": "hsa-miR-126-5p",
        "hsa-miR-103": "hsa-miR-103a-3p",
        "hsa-miR-107": "hsa-miR-107",
        "hsa-miR-999": "hsa-miR-999",
        "hsa-miR-34b": "hsa-miR-34b",
        "MIMAT0000062_st": "hsa-let-7a-5p",
    }
    names, steps = current_mirna_names(current, with_aliases, "human")
    assert list(names) == list(current.values())
    assert any("ambiguous" in step and "'hsa-miR-34b'" in step for step in steps)
    assert list(current_mirna_names(["miR-21"], NameOptions(), "mouse")[0]) == ["mmu-miR-21"]


def test_hairpins_beside_matures_are_not_merged_with_them(with_aliases):
    written = ["hsa-miR-21_st", "hp_hsa-mir-21_x_st", "hsa-mir-126"]
    names, _ = current_mirna_names(written, with_aliases, "human")
    assert list(names) == ["hsa-miR-21-5p", "hp_hsa-mir-21_x_st", "hp_hsa-mir-126"]


def test_a_merged_row_serves_the_mirna_without_a_row_of_its_own():
    written = ["hsa-miR-192-5p/215-5p", "hsa-miR-192-5p"]
    names, _ = current_mirna_names(written, NameOptions(), "human")
    assert list(names) == ["hsa-miR-215-5p", "hsa-miR-192-5p"]


def test_mirbases_web_table_is_read(tmp_path):
    (path := tmp_path / "mirna_mature.txt").write_text(
        "<p>1\thsa-miR-103a-3p\thsa-miR-103;hsa-miR-103a\tMIMAT0000101\texperimental<br>"
        "2\thsa-miR-107\t\tMIMAT0000104\texperimental<br></p>"
    )
    names, _ = current_mirna_names(
        ["miR-103", "MIMAT0000104"], NameOptions(mirna_names=path), "human"
    )
    assert list(names) == ["hsa-miR-103a-3p", "hsa-miR-107"]


def test_another_file_as_aliases_is_refused(tmp_path):
    (path := tmp_path / "genes.txt").write_text("symbol\tentrez\nTP53\t7157\n")
    with pytest.raises(InputError, match="no line with a MIMAT accession"):
        current_mirna_names(["miR-21"], NameOptions(mirna_names=path), "human")


def test_spelling_random_text_is_stable():
    random = np.random.default_rng(0)
    pieces = ["hsa", "MIR", "let", "-", "-", ".", "_", "21", "a", "5p", "*", "/", "_st", " ", "1"]
    recognised = 0
    for _ in range(20_000):
        for name in spelled("miR" + "".join(random.choice(pieces, random.integers(1, 7))), "hsa"):
            recognised += 1
            assert spelled(name, "hsa") == [name]
    assert recognised > 500
