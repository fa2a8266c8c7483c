"""What `redraft serve --demo` adds. All people, shops and tickets in it are invented."""
