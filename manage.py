#!/usr/bin/env python
"""The same as the `redraft` command."""

from reflection_site.cli import main

if __name__ == "__main__":
    main()
