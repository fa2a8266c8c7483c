"""The pages round a sign-off that are not the review screen: a guest's, and the record of approval."""
