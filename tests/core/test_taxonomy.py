import pytest

from spatialkit.core.registry import get_suite, suite_names
from spatialkit.core.taxonomy import ATOMS


def test_an_atom_is_in_one_family():
    assert len(set(ATOMS)) == len(ATOMS)


@pytest.mark.parametrize("suite", suite_names())
def test_every_task_is_tagged_with_known_atoms(suite):
    tags = get_suite(suite).atoms
    assert tags
    for task, atoms in tags.items():
        assert atoms and len(set(atoms)) == len(atoms), task
        assert not set(atoms) - set(ATOMS), task
