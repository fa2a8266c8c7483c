"""Drafts as HTML. All that would be delivered is shown, and nothing in a draft can act on the page."""
