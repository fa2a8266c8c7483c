config:
  critics:
    - slug: listing-rules
      name: Listing rules
      kind: rules
      rules:
        - {forbid: [best, ultimate, perfect]}
        - {grounded: [numbers], fields: [title, bullets, description]}
        - {max_words: 70, fields: [description]}
  pipelines:
    - slug: help-desk
      references:
        - {title: Damaged items, text: A lamp that arrives broken is refunded in full. It need not be sent back.}
      name: Help desk
      description: A subject, a reply and a refund for a conversation with a lamp shop's customer. Sample data.
      provider: sample
      system: You answer for a lamp shop. Be warm and brief, and sign off with "Best regards".
      task: |
        Answer the last message of this conversation.

        {% for message in conversation %}{{ message.from }}: {{ message.text }}
        {% endfor %}
        Order: {{ order }}
      inputs: [{name: conversation}, {name: order}, {name: ticket, required: false}]
      title_input: ticket.subject
      fields:
        - {name: subject, max_chars: 60}
        - {name: reply, description: What the customer reads}
        - {name: refund, type: number, min: 0, description: "In US dollars, or 0"}
        - {name: status, type: choice, label: Ticket status, choices: [open, solved]}
      critics: [refund-policy, tone]
      stages:
        - {name: Support, review_guide: "This draft has fields and three stages. Click a field to edit it, or take a fix that a check offers."}
        - {name: Finance, when: fields.refund > 100, review_guide: "Is the refund what the customer paid?"}
        - {name: Shop owner, when: fields.refund > 200, guest: true}
      several_stages: true
      max_rewrites: 0
    - slug: listings
      name: Shop listings
      description: A title, bullets and a description for each product of a lamp shop. Sample data.
      provider: sample
      system: You write shop listings. Claim only what the details say.
      task: |
        Write the listing for {{ product }}.

        {{ details }}
      inputs: [{name: product, multiline: false}, {name: details}]
      fields:
        - {name: title, max_chars: 60}
        - {name: bullets, type: list, min_items: 3, max_items: 5, max_chars: 80}
        - {name: description}
      critics: [listing-rules]

objections:
  - critic_says: refund policy
    quote: It will be there by Thursday.
    problem: The policy allows no promised date.
    replacement: Banks usually take 3 to 5 working days.

items:
  - pipeline: help-desk
    submission:
      external_id: SAMPLE-801
      priority: 2
      inputs:
        ticket: {subject: Cracked shade, link: "https://desk.example.com/tickets/801"}
        conversation:
          - {from: customer, text: "My table lamp came today, and it is broken."}
          - {from: agent, text: "I am sorry to hear that. Is the box damaged too?"}
          - {from: customer, text: One corner is crushed.}
          - {from: agent, text: "Could you tell me which part of the lamp is damaged?"}
          - from: customer
            text: The glass shade, right across. I need a lamp by Saturday, so I would rather have my money back.
        order:
          - {item: Opal table lamp, quantity: 1, paid: $249.00}
          - {item: Spare bulb, quantity: 2, paid: $12.00}
    fields:
      - subject: Your refund for the broken lamp
        reply: |-
          Hello,

          I am sorry that the shade arrived cracked.

          I have refunded $249.00 to your card. It will be there by Thursday. There is no need to send the lamp back.

          Best regards,
          Customer support
        refund: 249
        status: solved
      - subject: We have refunded your table lamp
        reply: |-
          Hello,

          I am sorry about the cracked shade. I have refunded $249.00 to your card, and banks usually take 3 to 5 working days. Please keep or recycle the lamp.

          Best regards,
          Customer support
  - pipeline: listings
    submission:
      external_id: SAMPLE-811
      priority: 1
      inputs:
        product: Arc floor lamp
        details: Brushed steel, 190 cm high, reaches 120 cm. Marble base. Foot switch. Takes one E27 bulb.
    fields:
      - title: Arc floor lamp in brushed steel with a heavy marble base and a handy foot switch
        bullets: [Reaches 120 cm over a sofa or table, A marble base keeps it steady, Switched with your foot]
        description: The arc brings light to the middle of a room with no wiring in the ceiling. It stands 190 cm high and takes one E27 bulb.
      - title: Arc floor lamp, brushed steel on marble
      - title: Brushed steel arc lamp, 190 cm
  - pipeline: listings
    submission:
      external_id: SAMPLE-812
      inputs:
        product: Clip reading light
        details: Clips to shelves up to 4 cm thick. Three levels of warm light. Charges by USB-C, and runs for 20 hours.
    fields:
      - title: Clip-on reading light, rechargeable
        bullets: [Runs for 20 hours on one charge, Three levels of warm light, Grips shelves up to 4 cm thick]
        description: Read in bed without waking anyone. The light clips to a shelf or headboard and charges by USB-C.
      - title: Rechargeable reading light with a clip
  - pipeline: listings
    submission:
      external_id: SAMPLE-813
      inputs:
        product: Paper pendant
        details: Rice paper on a bamboo frame, 45 cm across. Folds flat. The cord and the bulb are sold separately.
    fields:
      - title: Rice paper pendant shade, 45 cm
        bullets: [Spreads a soft and even light, Bamboo frame, Folds flat for moving]
        description: A round shade of rice paper that softens a bare bulb. The cord and the bulb are sold separately.
