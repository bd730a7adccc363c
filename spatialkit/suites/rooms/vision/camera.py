"""The first-person camera. It is level, so that a bearing is a column of the picture at every height."""

EYE_HEIGHT = 1.4  # above every object, so that a near one seldom hides a far one
# Tangents. The picture spans 100°, so that what stands on the 45° edge of sight is not cut in half.
HALF_WIDTH = 1.2
DROP = 0.45  # how far the picture's centre lies below the horizon


def project(right: float, forward: float, height: float, size: int) -> tuple[float, float]:
    """The column and row of a point that is given from the viewer's feet."""
    across, down = right / forward, (EYE_HEIGHT - height) / forward - DROP
    return size * (1 + across / HALF_WIDTH) / 2, size * (1 + down / HALF_WIDTH) / 2
