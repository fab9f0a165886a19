"""Importing this puts test/shared on the path, so that a program of this folder runs with plain python3."""
import pathlib
import sys

sys.path.insert(1, str(pathlib.Path(__file__).resolve().parents[1] / "test" / "shared"))
