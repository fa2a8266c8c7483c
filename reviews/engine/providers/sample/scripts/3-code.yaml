config:
  critics:
    - slug: run-tests
      name: Tests and inspection
      kind: code
      module: solution
      tests: "{{ tests }}"
  pipelines:
    - slug: functions
      name: Python functions
      description: A model writes a function, and your tests run in a sandbox. Sample data.
      provider: sample
      system: You write small, typed Python functions. Reply with one block of code.
      task: |
        Write a Python function, in the module solution.py. {{ request }}

        It must pass these tests:

        {{ tests }}
      inputs:
        - {name: request, help: What the function does.}
        - {name: tests, help: A pytest file that imports from solution.}
      critics: [run-tests]
      format: markdown
      review_guide: Is it easy to read? Is there a case that the tests leave out?

stock_drafts:
  Write a Python function: |
    ```python
    """The sample model has no script for this request, so your tests run against this empty module."""
    ```

items:
  - pipeline: functions
    submission:
      external_id: SAMPLE-301
      inputs:
        request: Split a bill in cents between several people so that no cent is lost.
        tests: |
          import pytest
          from solution import split_bill

          def test_even_split():
              assert split_bill(900, 3) == [300, 300, 300]

          def test_no_cent_is_lost():
              assert split_bill(1000, 3) == [334, 333, 333]

          def test_nobody_to_pay():
              with pytest.raises(ValueError):
                  split_bill(1000, 0)
    drafts:
      - |
        ```python
        def split_bill(cents: int, people: int) -> list[int]:
            return [cents // people] * people
        ```
      - |
        ```python
        def split_bill(cents: int, people: int) -> list[int]:
            """Each person's share. The first few pay the odd cents."""
            if people < 1:
                raise ValueError("Someone has to pay.")
            share, odd = divmod(cents, people)
            return [share + (person < odd) for person in range(people)]
        ```
