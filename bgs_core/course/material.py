"""The notebooks, sample clips and stored results that come with the package."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from ..footage import Clip

# A wheel carries both folders beside this file (see pyproject.toml); a checkout, at its root.
_HERE = Path(__file__).resolve().parent
_ROOT = _HERE if (_HERE / "notebooks").is_dir() else _HERE.parents[1]
NOTEBOOKS = _ROOT / "notebooks"
RESULTS = _ROOT / "data" / "results"
SAMPLES = ("cars", "room")


def sample_clip(name: str) -> "Clip":
    """Real footage that comes with the package: "cars" from above, or people in a "room".

    Both are cut from Intel's sample videos (CC BY 4.0; see data/README.md), and have no labels.
    """
    from ..footage import open_clip

    if name not in SAMPLES:
        raise ValueError(f"There is no sample clip {name!r}; choose from {', '.join(SAMPLES)}")
    return open_clip(_ROOT / "data" / "clips" / f"{name}.mp4")


def stored_result(name: str) -> "pd.DataFrame":
    """A table that was computed beforehand, from real footage or by a long run.

    Parameters
    ----------
    name : str
        The name of a file in data/results, without ".csv".
    """
    import pandas as pd  # slow to import, and writing the lessons does not need it

    tables = {path.stem: path for path in sorted(RESULTS.glob("*.csv"))}
    if name not in tables:
        raise ValueError(f"There is no stored result {name!r}. There are: {', '.join(tables)}.")
    names = dict.fromkeys(["method", "clip", "category"], str)
    return pd.read_csv(tables[name], dtype=names, keep_default_na=False, na_values=[""])
