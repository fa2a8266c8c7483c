config:
  critics:
    - slug: second-solution
      name: Second solution
      kind: consensus
      method: Set up one equation first, and solve that.
    - slug: sums
      name: Sums
      kind: rules
      rules:
        - arithmetic: true
  pipelines:
    - slug: problems
      name: Worked problems
      description: A writer plans and solves, and an independent solution must agree. Sample data.
      provider: sample
      system: You write worked solutions for pupils. End with a line that starts with "Answer:".
      task: "Solve this problem, step by step: {{ problem }}"
      writer: {kind: plan, tools: [calculator], max_steps: 4}
      critics: [sums, second-solution]
      max_rewrites: 1
      review_guide: Could a pupil follow each step?

items:
  - pipeline: problems
    submission:
      external_id: SAMPLE-601
      inputs:
        problem: >-
          A café swaps 20 bulbs of 60 watts for bulbs of 10 watts. They are lit for 12 hours a day.
          How many kilowatt-hours does it save in 30 days?
    steps:
      - {aim: Find the watts saved., tool: calculator, arguments: {expression: 20 * (60 - 10)}}
      - {aim: Find the hours lit., tool: calculator, arguments: {expression: 12 * 30}}
      - {aim: Turn watt-hours into kilowatt-hours., tool: calculator, arguments: {expression: 1000 * 360 / 1000}}
    drafts:
      - |
        The bulbs save 20 × (60 - 10) = 1000 watts, which is one kilowatt.

        They are lit for 12 × 30 = 360 hours.

        One kilowatt for 360 hours is 360 kilowatt-hours.

        Answer: 360
    solution: |
      E = 20 × 50 × 12 × 30 / 1000, so E = 360.
      ANSWER: 360

  - pipeline: problems
    submission:
      external_id: SAMPLE-602
      inputs:
        problem: A lamp costs $96 after a discount of 20%. What did it cost before?
    steps:
      - {aim: Find 20% of the price., tool: calculator, arguments: {expression: 96 * 0.2}}
      - {aim: Add it back., tool: calculator, arguments: {expression: 96 + 19.2}}
    drafts:
      - |
        The discount is 96 × 0.2 = 19.2 dollars. Adding it back gives 96 + 19.2 = 115.2.

        Answer: $115.20
      - |
        To undo a discount of 20%, raise the price by 20%.

        So the old price was 96 × 1.2 = 115.2 dollars.

        Answer: $115.20
      - |
        After the discount, 80% of the old price is left.

        So the old price was 96 / 0.8 = 120 dollars.

        Answer: $120
    solution: |
      Let p be the old price. Then 0.8p = 96, so p = 120.
      ANSWER: $120
