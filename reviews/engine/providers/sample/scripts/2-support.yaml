config:
  critics:
    - slug: refund-policy
      name: Refund policy
      kind: llm
      prompt: |
        Check the reply against the shop's refund policy:
        - Double charges and faulty goods are refunded in full.
        - Unused goods can be returned within 30 days.
        - Banks take 3 to 5 working days. We never promise the day on which money arrives.
      checklist:
        - Promises nothing that the policy does not allow
        - Every amount and order number matches the ticket
    - slug: tone
      name: Tone
      kind: llm
      prompt: Judge whether the reply sounds like a helpful person. Stock phrases are suggestions; blame blocks.
      checklist:
        - Never blames the customer
        - Answers every question in the ticket
    - slug: house-rules
      name: House rules
      kind: rules
      rules:
        - max_words: 120
        - forbid: [guarantee, guaranteed]
        - require: [Best regards]
        - forbid_pattern: '\[[A-Z ]+\]'
          message: Replace the placeholder with real words.
  pipelines:
    - slug: support
      name: Support replies
      description: Replies to the customers of a lamp shop. Sample data.
      provider: sample
      system: You write replies for a lamp shop. Be warm and brief, and sign off with "Best regards".
      task: |
        Reply to this ticket.

        Subject: {{ subject | default: "none" }}
        Order: {{ order | default: "not given" }}

        {{ ticket }}
      inputs:
        - {name: subject, multiline: false}
        - {name: ticket, help: The customer's own words.}
        - {name: order, multiline: false}
      critics: [refund-policy, tone, house-rules]
      review_guide: Does it answer every question? Is each amount right? Does it promise only what the policy allows?
      rejection_reasons: [Too long, Too stiff, Misses a question]
      due_minutes: 240

passages:
  Apologise only once.: sorry
  Say that the lamp is still coming.: ships as planned
  Too stiff: does not turn up

stock_drafts:
  Reply to this ticket: |
    Hello,

    Thank you for writing. I have read your message and will look into it today.

    Best regards,
    Customer support

objections:
  - critic_says: refund policy
    quote: The money will be back with you on Wednesday.
    problem: This names a day, which the policy rules out.
    fix: Say that banks usually take 3 to 5 working days.
  - critic_says: refund policy
    quote: You will have it by the end of the week.
    problem: This names a day, which the policy rules out.
    fix: Say that banks usually take 3 to 5 working days.
  - critic_says: refund policy
    quote: Expect to see it on Wednesday at the latest.
    problem: This still promises a date, which the policy does not allow.
    fix: Say that banks usually take 3 to 5 working days.
  - critic_says: helpful person
    quote: Should you require further assistance
    problem: The closing is stiff.
    fix: Try “If it does not turn up”.
    severity: suggestion

items:
  - pipeline: support
    submission:
      external_id: SAMPLE-101
      inputs:
        subject: Billed twice for a floor lamp
        ticket: >-
          My statement lists $129.00 two times for one floor lamp. This is my second message about it.
          When do I get the money back, and is the lamp still coming?
        order: "2047"
    drafts:
      - |
        Hello,

        We are so sorry, and we apologise for the double charge. Sorry also for the wait.

        I have refunded $129.00. Banks usually take 3 to 5 working days.

        Best regards,
        Customer support
      - |
        Hello,

        I'm sorry that we billed order 2047 twice and kept you waiting.

        I have refunded the second $129.00. The money will be back with you on Wednesday. The lamp ships as planned.

        Best regards,
        Customer support
      - |
        Hello,

        I'm sorry that order 2047 was billed twice, and that it took a second message.

        The second $129.00 is on its way back to your card. You will have it by the end of the week. Your floor lamp ships as planned.

        Best regards,
        Customer support
      - |
        Hello,

        I'm sorry that order 2047 was billed twice, and that it took a second message to reach us.

        I sent the second $129.00 back to your card this morning. Expect to see it on Wednesday at the latest. Your floor lamp ships as planned.

        Should you require further assistance, reply here and I will take it up with the bank.

        Best regards,
        Customer support
      - |
        Hello,

        I'm sorry that order 2047 was billed twice, and that it took a second message to reach us.

        I sent the second $129.00 back to your card this morning; banks usually take 3 to 5 working days. Your floor lamp ships as planned.

        If the money does not turn up, reply here and I will take it up with the bank.

        Best regards,
        Customer support
    decisions:
      - action: reject
        comments: [Apologise only once., Say that the lamp is still coming.]

  - pipeline: support
    submission:
      external_id: SAMPLE-103
      inputs:
        subject: Returning a lampshade
        ticket: The linen shade is too big for my lamp. It is unused and arrived twelve days ago. May I send it back?
        order: "2033"
    fault: critic
    drafts:
      - |
        Hello,

        Yes, you may. Unused goods can be returned within 30 days, so you have plenty of time. Put a note with order 2033 in the box, and we will refund you when it arrives.

        Best regards,
        Customer support

  - pipeline: support
    submission:
      external_id: SAMPLE-105
      inputs:
        subject: Change of address
        ticket: I typed my old address by mistake. Can the parcel still go to my office instead?
        order: "2060"
    fault: writer
    drafts:
      - |
        Hello,

        Yes, order 2060 has not left us yet. Reply with your office's address and I will change it today.

        Best regards,
        Customer support

  - pipeline: support
    submission:
      external_id: SAMPLE-106
      inputs:
        subject: Glass arrived broken
        ticket: The glass globe of my pendant was in pieces when I opened the box. What now?
        order: "2012"
    drafts:
      - |
        Hello [CUSTOMER NAME],

        We guarantee a new globe.
      - |
        Hello,

        I'm sorry that the globe arrived broken. Please don't handle the pieces or send them back. I can ship a new one or refund order 2012 in full: which would you like?

        Best regards,
        Customer support
    decisions:
      - action: approve
