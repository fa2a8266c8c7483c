"""Model calls that change no item: Try it, experiments, backtests and `redraft compare`."""
