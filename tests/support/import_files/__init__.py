"""Small files as people really save them. All their data is invented."""

from pathlib import Path

FILES = Path(__file__).parent
