# The pipelines of the made-up history. reviews/demo/history.py writes their items.
critics:
  - slug: history-facts
    name: Order facts (sample)
    kind: llm
    prompt: Check that the reply names the right order and promises no delivery date.
  - slug: history-manner
    name: Good manners (sample)
    kind: llm
    prompt: Judge whether the reply is polite.
  - slug: history-tests
    name: Tests pass (sample)
    kind: code
    tests: |
      from solution import total

      def test_total():
          assert total([19.994, 5]) == 24.99
pipelines:
  - slug: history-orders
    name: Order questions (sample history)
    description: Eight made-up weeks of replies and decisions, to fill the Insights page. Sample data.
    provider: sample
    system: You answer questions about orders from a lamp shop.
    task: "Reply to this ticket: {{ ticket }}"
    critics: [history-facts, history-manner]
  - slug: history-patches
    name: Agents' patches (sample history)
    description: Made-up patches from two agents, one of which overstates its results. Sample data.
    provider: sample
    critics: [history-tests]
    inputs: [{name: ticket}]
    format: code
    language: python
