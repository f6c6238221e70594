import pytest

from mirdist.data.study.contrast import Contrast, propose_contrast
from mirdist.data.study.two_classes import two_class_study
from mirdist.options.shared import ContrastOptions
from tests.support.studies import expression_of, sheet


@pytest.mark.parametrize(
    ("levels", "positive", "negative"),
    [
        (["RCC", "normal"], ["RCC"], "normal"),
        (["Tumor Tissue", "Non-Tumor Tissue"], ["Tumor Tissue"], "Non-Tumor Tissue"),
        (["non-MFS", "MFS"], ["MFS"], "non-MFS"),
        (["LPS", "CO and LPS"], ["CO and LPS"], "LPS"),
        (["yes", "no"], ["yes"], "no"),
        (["uninfected", "FRD1", "FRD440"], ["FRD1", "FRD440"], "uninfected"),
        (["vehicle", "aspirin treated", "heparin treated"], ["aspirin treated"], "vehicle"),
        (["positive control", "negative control"], ["positive control"], "negative control"),
    ],
)
def test_the_control_is_found_by_its_wording(levels, positive, negative):
    found = propose_contrast(sheet(group=levels * 3, sex=["F", "M", "M"] * len(levels)))
    assert found.options() == {"label": "group", "positive": positive, "negative": [negative]}
    assert found.has_control


def test_two_classes_without_a_control_have_no_direction():
    assert not propose_contrast(sheet(**{"class": ["ALL", "AML"] * 3})).has_control


def test_subjects_and_replicated_blocks_are_proposed():
    paired = sheet(state=["case", "control"] * 3, individual=["1A", "1B", "2A", "2B", "3A", "3B"])
    assert propose_contrast(paired).subject == "individual"
    blocked = sheet(infection=["mock", "virus"] * 4, tissue=["cornea"] * 4 + ["sclera"] * 4)
    assert propose_contrast(blocked).covariate == ("tissue",)


@pytest.mark.parametrize(
    "titles",
    [
        ["A375 24h Control rep{}", "A375 24h Vemurafenib rep{}"],
        ["Liver Non-Tumor P{}", "Liver Tumor P{}"],
        ["network_wt{}", "network_or{}"],
    ],
)
def test_classes_are_derived_from_titles_when_nothing_else_has_them(titles):
    samples = sheet(title=[t.format(n) for n in range(3) for t in titles], line=["A375"] * 6)
    found = propose_contrast(samples)
    study = two_class_study(expression_of(samples), ContrastOptions(**found.options()))
    assert found.derive
    assert list(study.positive) == [False, True] * 3


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({"title": ["Cancer rep 1", "Cancer rep 2"] * 2, "tissue": ["gut"] * 4}, "one class"),
        ({"state": ["case", "case", "control"]}, "too few samples"),
        ({"subtype": ["normal-like", "basal", "luminal"] * 3}, "unclear"),
        ({"group": ["WT untreated", "WT LPS", "KO untreated", "KO LPS"] * 2}, "unclear"),
        ({"genotype": ["WT", "KO"] * 4, "agent": ["mock", "mock", "LPS", "LPS"] * 2}, "unclear"),
        ({"sex": ["F", "M"] * 3, "batch": ["control plate"] * 3 + ["b"] * 3}, "unclear"),
        ({"title": ["ctrl 1", "ctrl 2", "dex 1", "dex 2", "alb 1", "alb 2"]}, "unclear"),
    ],
)
def test_anything_less_than_clear_is_skipped(columns, kind):
    assert propose_contrast(sheet(**columns)).kind == kind


def test_skips_that_do_not_depend_on_the_wording():
    samples = sheet(state=["case", "control"] * 3)
    assert isinstance(propose_contrast(samples), Contrast)
    assert propose_contrast(samples, has_values=False).kind == "no values"
    assert propose_contrast(samples, min_per_class=5).kind == "too few samples"
