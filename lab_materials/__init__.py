"""The bundled labs. Importing this is cheap: NumPy and scikit-learn load when a lab is written."""

from pathlib import Path

LABS: dict[str, str] = {
    "cv-lab": "Cross-validation in six parts, ending in a sealed LightGBM challenge.",
    "practice": "Try an upload with a ready sample file, and get a score at once.",
    "resampling": "Holdout, K-fold, leave-one-out and the bootstrap, on a curved regression.",
    "digits": "Tune a linear SVM on handwritten digits, and read its confusion matrix.",
    "selection-bias": "Choose features before cross-validation, and find skill in pure noise.",
    "churn": "Validate across months and customers, with nested CV and a Ladder board.",
}


def write(name: str, folder: Path, seed: int | None = None) -> None:
    """Write a lab as a challenge folder. Without a seed, a secret one is drawn and not kept."""
    if name not in LABS:
        raise ValueError(f"There is no lab called {name!r}. The labs are: {', '.join(LABS)}.")

    # This import loads NumPy, and the lab's own module then loads scikit-learn.
    from lab_materials.folder import write_lab

    write_lab(name, folder, seed)
