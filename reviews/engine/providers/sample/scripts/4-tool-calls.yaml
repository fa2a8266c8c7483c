config:
  pipelines:
    - slug: tool-calls
      name: Tool calls
      description: An agent's call waits here, and runs with the arguments that a person approved. Sample data.
      provider: sample
      review_guide: Refund no more than the damaged part cost. Press E to change an argument.

items:
  - pipeline: tool-calls
    submission:
      external_id: SAMPLE-301
      priority: 1
      inputs:
        tool: refund
        reason: The shade of order 1182 arrived cracked. The shade costs $20, and the whole lamp $49.
      fields: {order: "1182", amount: 49, notify_customer: true}
