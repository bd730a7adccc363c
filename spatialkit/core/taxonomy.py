"""The atoms of spatial skill that tasks are tagged with, through `Suite.atoms`.

An atom turns one kind of evidence into one spatial quantity. A tag says that a solution relies on the atom.
It is a measurement of that atom alone only in a suite that sets `measures_atoms`.
"""

FAMILIES: dict[str, tuple[str, ...]] = {
    "Locating": ("position from views", "depth order", "distance", "size"),
    "Orienting": ("facing", "3D attitude", "axis of a feature", "handedness"),
    "Frames": (
        "image to world",
        "ego to world",
        "another's viewpoint",
        "matching across views",
        "own pose from a view",
    ),
    "Transforming": (
        "infer a rotation",
        "apply a rotation",
        "compose motions",
        "invert a motion",
        "chain kinematics",
    ),
    "Fitting": ("shape match", "projection", "clearance", "parts to whole"),
    "Paths": ("free path", "coupled turn and advance", "order of operations", "route between places"),
    "Contact": ("contact from a stopped move", "support", "threading", "hidden geometry"),
    "Memory": ("integrate views", "retain", "revise"),
}
ATOMS = tuple(atom for atoms in FAMILIES.values() for atom in atoms)
