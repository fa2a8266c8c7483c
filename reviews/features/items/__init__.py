"""The Items page, its bulk actions, and the form for a new item."""
