"""`python -m lab_materials NAME DIR`, so that a server need not import scikit-learn itself."""

import argparse
from pathlib import Path

from lab_materials import LABS, write

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        prog="python -m lab_materials", description="Write a bundled lab with fresh data."
    )
    parser.add_argument("name", choices=LABS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    write(arguments.name, arguments.folder)
