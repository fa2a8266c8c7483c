"""The scripted sample model, which stands in for a provider. All people, shops and tickets in it are invented."""
