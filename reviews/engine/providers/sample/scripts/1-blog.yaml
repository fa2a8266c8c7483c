config:
  critics:
    - slug: style-guide
      name: Style guide
      kind: llm
      prompt: |
        Check the post against our style guide:
        - Open with the reader's problem, never with a general truth.
        - Give a number or an example for each piece of advice.
        - Use the active voice and no sales talk.
      checklist:
        - Ends with one thing that the reader can do today
    - slug: post-format
      name: Length and headings
      kind: rules
      rules:
        - max_words: 400
        - require_pattern: '(?m)^# \S'
          message: Start with a title, as a Markdown heading.
        - forbid: [game-changer, revolutionary, unlock]
  pipelines:
    - slug: blog
      name: Blog posts
      description: Short posts, checked against a style guide. Sample data.
      provider: sample
      system: You write short, practical posts in Markdown for a lamp shop's blog.
      task: |
        Write a blog post of under 400 words, with a title.

        Topic: {{ topic }}
        Readers: {{ readers | default: "people furnishing a home" }}
      inputs:
        - {name: topic, multiline: false}
        - {name: readers, multiline: false}
      critics: [style-guide, post-format]
      format: markdown
      review_guide: |-
        Start here. A reviewer commented on one sentence, and only that was rewritten: press D to see it.

        To do the same, select some words and press C. Press A to approve, and the next item follows.

passages:
  Nobody knows what a lumen is.: an old 40 W bulb

stock_drafts:
  Write a blog post: |
    # A sample post

    The sample model has no script for this topic, so here is its stock advice: light a room with **three small
    lamps** rather than one large one.

    Tonight, switch off the ceiling light and see which corner needs the first.

objections:
  - critic_says: our style guide
    quote: Since the dawn of time, people have needed light.
    problem: It opens with a general truth.
    fix: Open with the reader's problem.
  - critic_says: our style guide
    quote: A warmer bulb is also recommended.
    problem: This is passive, and has no number.
    fix: Try “Choose a 2700 K bulb”.
    severity: suggestion

items:
  - pipeline: blog
    submission:
      external_id: SAMPLE-201
      priority: 3
      inputs:
        topic: How to light a desk for evening work
        readers: People who work from home
    drafts:
      - |
        # Desk lighting

        Since the dawn of time, people have needed light. A good lamp helps you to work.
      - |
        # Light your desk for the evening

        By eight o'clock your screen is the brightest thing in the room, and your eyes know it. Three changes help.

        ## Put the lamp beside you

        Stand it opposite your writing hand, about **40 cm** above the desk, so that your hand casts no shadow on the page.

        ## Light the wall

        - Aim a second lamp at the wall behind the screen.
        - About 400 lumens is enough.

        A warmer bulb is also recommended.

        ## Try it today

        Move your lamp to the other side of the keyboard, and work there for an hour.
      - |
        # Light your desk for the evening

        By eight o'clock your screen is the brightest thing in the room, and your eyes know it. Three changes help.

        ## Put the lamp beside you

        Stand it opposite your writing hand, about **40 cm** above the desk, so that your hand casts no shadow on the page.

        ## Light the wall

        - Aim a second lamp at the wall behind the screen.
        - About 400 lumens, the light of an old 40 W bulb, is enough.

        A warmer bulb is also recommended.

        ## Try it today

        Move your lamp to the other side of the keyboard, and work there for an hour.
    decisions:
      - action: reject
        quote: About 400 lumens is enough.
        comments: [Nobody knows what a lumen is.]
