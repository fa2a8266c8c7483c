from agents import Draft, Transcript
from agents.actions import Write
from agents.recipe import Recipe

EXPECTS = {"slug": "answer", "kind": "rules", "rules": [{"require": "{{ expected }}"}]}


def task_of(inputs, **settings):
    return Recipe.model_validate(settings).assignment(Transcript(inputs=inputs), Write("first")).task


def test_an_input_that_no_prompt_places_is_appended_to_the_task():
    inputs = {"name": "Sam", "tone": "warm", "ticket": "Where is it?", "note": ""}
    task = task_of(inputs, task="Reply to {{ name }}.", system="Be {{ tone }}.")
    assert task == "Reply to Sam.\n\n<inputs>\nticket: Where is it?\n</inputs>"


def test_an_input_that_only_a_critic_uses_is_kept_from_the_writer():
    assert task_of({"expected": "42"}, task="Solve it.", critics=[EXPECTS]) == "Solve it."


def test_an_input_in_single_braces_reaches_the_writer_even_if_a_critic_uses_it():
    assert "expected: 42" in task_of({"expected": "42"}, task="Say {expected}.", critics=[EXPECTS])


def test_critics_are_shown_the_task_that_the_writer_had():
    case = Recipe(task="Reply.").case(Transcript(inputs={"ticket": "Help"}), Draft(number=1, text="x"))
    assert (case.task, case.in_task) == (task_of({"ticket": "Help"}, task="Reply."), ("ticket",))
