"""Bad input: status 2, one message with the cause, and a store that is left as it was."""

import pytest
from click.testing import CliRunner

from mirdist.cli.main import main
from tests.support.runs import mate_command, small_study

STUDY = small_study()


def refusal(words, folder):
    done = CliRunner().invoke(main, words)
    assert (done.exit_code, done.stdout) == (2, ""), done.exception
    assert "Traceback" not in done.stderr and done.stderr.count("Error:") == 1
    assert not (folder / "store").exists()
    return done.stderr


@pytest.mark.parametrize(
    "options, words",
    [
        ({"label": "kind"}, ["'kind'", "'class'"]),
        ({"positive": "ill"}, ["'ill'", "'case'", "'control'"]),
        ({"folds": 1}, ["--folds", "at least 2"]),
        ({"folds": "many"}, ["--folds"]),
        ({"test_fraction": 0.9}, ["--test-fraction", "at most 0.5"]),
        ({"p_threshold": "nan"}, ["--p-threshold"]),
        ({"null_sets": 5}, ["--null-sets", "0 or at least 100"]),
        ({"workers": 0}, ["--workers"]),
        ({"classifier": "magic"}, ["svm", "logistic"]),
        ({"subject": "donor"}, ["'donor'", "'class'"]),
        ({"targets": "missing.csv"}, ["missing.csv"]),
    ],
)
def test_options(tmp_path, options, words):
    message = refusal(mate_command(STUDY, tmp_path, **options), tmp_path)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "file, content, words",
    [
        ("expression.tsv", "", ["empty"]),
        ("samples.tsv", "", ["empty"]),
        ("targets.tsv", "", ["empty"]),
        ("samples.tsv", "sample\tclass\nX1\tcase\nX2\tcontrol\n", ["X1", "S0001"]),
        ("targets.tsv", "mirna\tgene\nhsa-miR-21-5p\tPTEN\n", ["PTEN", "GENE1"]),
        (
            "samples.tsv",
            "sample\tclass\n"
            + "".join(f"S{n:04}\t{'case' if n < 3 else 'control'}\n" for n in range(1, 41)),
            ["'case'", "has 2"],
        ),
    ],
)
def test_files(tmp_path, file, content, words):
    command = mate_command(STUDY, tmp_path)
    (tmp_path / file).write_text(content)
    message = refusal(command, tmp_path)
    assert all(word in message for word in words), message


def test_a_store_that_is_a_file(tmp_path):
    command = mate_command(STUDY, tmp_path, store=tmp_path / "targets.tsv")
    assert "Cannot write to the store" in refusal(command, tmp_path)


def test_the_demo_takes_no_folder_with_other_files(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert "other files" in refusal(["demo", "--out", str(tmp_path)], tmp_path)


def test_more_samples_than_a_forest_takes(tmp_path, monkeypatch):
    monkeypatch.setattr("mirdist.methods.mate.plan.MAX_TRAINING_SAMPLES", 10)
    assert "at most 10 samples" in refusal(mate_command(STUDY, tmp_path), tmp_path)
