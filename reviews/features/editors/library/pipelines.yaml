- slug: support-replies
  name: Support replies
  summary: Answers a customer's ticket, within your policy.
  description: Replies to customers' tickets.
  system: >
    You write replies for a support team. Be warm, direct and brief. Use only the facts that you are given; where one
    is missing, say what you will find out. Write in the customer's language, with no placeholders.
  task: |
    Reply to this ticket.

    {{ ticket }}
    {% if facts %}
    What we know:
    {{ facts }}
    {% endif %}
  inputs:
    - {name: ticket, help: The customer's own words.}
    - {name: facts, label: What we know, help: "Order details, and what has been done or can be offered."}
  fields:
    - {name: subject, max_chars: 80, description: The reply's subject line}
    - {name: reply, description: "What the customer reads, from the greeting to the sign-off"}
    - {name: status, type: choice, choices: [open, solved], description: Solved only if nothing is left to do}
  critics: [no-leftovers, answers-every-question, policy, tone]
  review_guide: Is every question answered? Is each amount and date right? Can we keep every promise?
  rejection_reasons: [Make it shorter., Answer every question., Do not promise this.]

- slug: articles
  name: Articles
  summary: Turns a brief and your notes into an article.
  description: Articles written from a brief and source notes.
  system: >
    You write clear articles in Markdown. Open with the main point, prefer the concrete to the general, and stop when
    you have said it. Take every fact from the notes.
  task: |
    Write an article titled "{{ title }}" for {{ audience | default: "a general reader" }}.

    Notes:
    {{ notes }}
  inputs:
    - {name: title, multiline: false}
    - {name: notes, help: "The facts, figures and quotations to build on."}
    - {name: audience, multiline: false}
  critics: [no-leftovers, no-invented-facts, editorial-style]
  format: markdown
  review_guide: Would you put your name to it? Check each figure and quotation against the notes.
  rejection_reasons: [Get to the point sooner., Add a concrete example., This is not in the notes.]

- slug: product-descriptions
  name: Product descriptions
  summary: Writes shop copy that claims only what the data sheet says.
  description: A title, bullets and a description, written from product data.
  system: >
    You write product listings for a shop. Say what the product does for its owner. Claim nothing that the
    details do not support, and use no superlatives.
  task: |
    Describe {{ product }}.

    Details:
    {{ details }}
  inputs:
    - {name: product, multiline: false}
    - {name: details, help: "Materials, sizes, features: whatever the description may claim."}
  fields:
    - {name: title, max_chars: 80, description: The product and what sets it apart}
    - {name: bullets, type: list, min_items: 3, max_items: 5, max_chars: 120, description: One benefit each}
    - {name: description, description: 50 to 90 words}
  critics: [no-leftovers, figures-check, no-invented-facts]
  review_guide: Does each claim match the details?

- slug: summaries
  name: Summaries
  summary: Condenses a document without adding to it or leaking from it.
  description: Summaries that are safe to pass on.
  system: >
    You summarise for a busy reader. Give the conclusion first, then the decisions, figures and open questions. Add
    nothing, and leave out people's private details.
  task: |
    Summarise this document in at most {{ words | default: 150 }} words.

    {{ document }}
  inputs:
    - {name: document}
    - {name: words, label: Most words, multiline: false}
  critics: [no-invented-facts, personal-data]
  format: markdown
  review_guide: Is anything important missing? Is anything there that the document does not say?

- slug: code
  name: Code
  summary: Writes a small piece of Python, which a second look reviews.
  description: Small Python programs written to a specification.
  system: You write correct, plain Python. Reply with the code alone.
  task: "{{ specification }}"
  inputs:
    - {name: specification, help: "What it takes, what it gives, and an example."}
  critics: [code-review]
  format: code
  language: python
  review_guide: The critic only read this code. Run it before you rely on it.

- slug: outside-drafts
  name: Drafts made elsewhere
  summary: No writer. People or programs send drafts, which are checked and reviewed.
  description: Checks and reviews drafts that were written elsewhere.
  inputs:
    - {name: title, multiline: false, required: false}
  critics: [no-leftovers, personal-data]
  review_guide: A rejection goes back to the submitter, so say exactly what to change.
