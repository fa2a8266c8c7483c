config:
  critics:
    - slug: figures
      name: Figures
      kind: rules
      rules:
        - grounded: true
        - arithmetic: true
    - slug: terms
      name: Terms of sale
      kind: llm
      prompt: Check that the quote offers nothing that the passages from the price list and the terms do not allow.
  pipelines:
    - slug: quotes
      name: Price quotes
      description: A writer with tools looks prices up and adds them, and every figure is checked. Sample data.
      provider: sample
      system: You write price quotes for a lamp shop. Show each sum as an equation.
      task: |
        Write a quote for this enquiry.

        {{ enquiry }}
      writer: {kind: tools, tools: [calculator, search], max_steps: 5}
      references:
        - title: Price list
          text: "Desk lamp: $49. Floor lamp: $129. Pendant lamp: $85."
        - title: Discounts
          text: Orders of 10 or more lamps get a discount of 10%.
        - title: Delivery
          text: Delivery costs $15 for each order and takes 5 working days.
        - title: Warranty
          text: Faults are repaired free of charge for 2 years.
      max_passages: 3
      critics: [figures, terms]
      max_rewrites: 1
      review_guide: Does it quote what was asked for, and nothing else?

stock_drafts:
  Write a quote: |
    Hello,

    The sample model has no script for this enquiry. From the price list: a desk lamp is $49, and delivery is $15.

    Best regards

items:
  - pipeline: quotes
    submission:
      external_id: SAMPLE-502
      inputs:
        enquiry: Please quote 3 floor lamps for a waiting room. How long does delivery take?
    steps:
      - {aim: I need the price and the delivery terms., tool: search, arguments: {query: floor lamp delivery}}
      - {aim: I add up the three lamps., tool: calculator, arguments: {expression: 3 * 129}}
    drafts:
      - |
        Hello,

        Your 3 floor lamps come to $350 in all, and delivery takes 48 hours. Call 555-0142 to order.

        Best regards
      - |
        Hello,

        Here is your quote for 3 floor lamps.

        Lamps and delivery: 3 × $129 + $15 = $392

        Delivery takes 4 working days.

        Best regards
      - |
        Hello,

        Here is your quote for 3 floor lamps.

        Lamps and delivery: 3 × $129 + $15 = $402

        Delivery takes 5 working days.

        Best regards
