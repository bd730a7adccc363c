import spatialkit as sk
from spatialkit.viz.figures.catalogue import drawers
from spatialkit.viz.figures.selection import Selection
from spatialkit.viz.mpl.canvas import styled

AWKWARD = r"=my_model $x^2$ & <b>50%</b> \bye"
SMALL = {"questions": 1}


def play(tmp_path_factory, suite, agents, seeds, **options):
    out = tmp_path_factory.mktemp(suite)
    return sk.run(suite, agents, seeds, out=out, progress=False, concurrency=1, **options)


def chart(name, run, where=None, published=True, pool=None, **options):
    """A figure that is not rendered, which is much quicker."""
    with styled():
        return drawers()[name](Selection(run, where, published, pool=pool), **options)


def row(table, **values):
    [found] = table[(table[list(values)] == list(values.values())).all(axis=1)].itertuples()
    return found
