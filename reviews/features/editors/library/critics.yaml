# None of these names an input, so each fits any pipeline.

- slug: editorial-style
  name: Editorial style
  summary: Leads with the point, in plain words, without padding.
  kind: llm
  prompt: >
    Read the draft as a copy editor. Judge how it is written, not whether it is true.


    Block only what would make its reader stumble or stop: a buried main point, a sentence that must be read twice,
    a mistake of grammar or spelling, or a paragraph that says nothing new. A choice of words that you would merely
    have made differently is a suggestion. Quote the exact words, and give the better wording as the fix.
  checklist:
    - The main point is in the first paragraph
    - No sentence has to be read twice to be understood
    - Nothing is said twice, and no sentence only announces or sums up others
    - Terms that the intended reader would not know are explained or avoided
    - Spelling and grammar are correct

- slug: answers-every-question
  name: Answers every question
  summary: Nothing that was asked is skipped or dodged.
  kind: llm
  prompt: >
    First list for yourself every question and request in the task and its inputs, including those made in passing
    or without a question mark. Then find the words in the draft that deal with each.


    One that is skipped, or met with a general remark, blocks: name it in the finding. Saying plainly that something
    is not known or cannot be done, and what happens next, counts as an answer. Do not ask for more than was asked.
  checklist:
    - Every question gets a direct answer, or a plain statement that the answer is not known
    - Every request is granted, refused or given a next step
    - The draft does not ask for something that the inputs already give

- slug: no-invented-facts
  name: No invented facts
  summary: Every specific claim comes from the inputs or the references.
  kind: llm
  prompt: >
    Take each specific claim in the draft: names, figures, dates, quotations, features, and things said to have been
    done. Look for its source in the task, the inputs, the reference passages or a reviewer's comment.


    A claim that has no source, or goes further than its source, blocks, however likely it sounds. Quote it, and say
    what the sources do give. Common knowledge, courtesies and plainly marked opinions need no source.
  checklist:
    - Every name, figure, date and quotation is in the sources or follows from them
    - No action is reported as done unless the sources say that it was
    - Nothing contradicts the sources
    - What the sources leave uncertain is not stated as certain

- slug: tone
  name: Tone
  summary: Courteous and direct, with no blame and no stock phrases.
  kind: llm
  prompt: >
    Read the draft as the person who receives it, in the mood that the inputs show.


    Blame, sarcasm, talking down, and cheerfulness in the face of a real problem all block. A stiff or stock phrase
    is a suggestion. Being brief is not being rude, so do not ask for more pleasantries.
  checklist:
    - It does not blame, lecture or talk down to the reader
    - Its warmth and formality suit the reader's situation
    - It apologises at most once, and only for something that went wrong

- slug: policy
  name: Policy
  summary: Promises nothing that your rules do not allow. Put in your own rules.
  kind: llm
  prompt: |
    Check the draft against this policy, and against any policy in the reference passages.

    - No refund, discount, credit or exception is offered unless the inputs or references allow it.
    - No date or result is promised unless the inputs or references give it.
    - Legal fault is never admitted, and no legal, medical or financial advice is given.
    - No competitor, colleague or customer is disparaged.

    Each breach blocks. Quote the words, name the rule, and give a wording that keeps to it.
    What the policy does not cover is allowed.
  checklist:
    - Every offer and promise is one that the policy allows
    - No rule of the policy is broken or misstated

- slug: personal-data
  name: Personal data
  summary: Gives away no one's private details and no credentials.
  kind: llm
  prompt: >
    Look for information that the draft's reader should not get from it: other people's contact details, home
    addresses, birth dates, health or money matters, full card, account or identity numbers, passwords and keys.


    The reader's own name and order number, an organisation's public contact details, and the last four digits of a
    card are fine. Anything else blocks. In the fix, say whether to remove or mask it.
  checklist:
    - It has no private details of anyone but its reader
    - It has no password, key, or full card, account or identity number
    - It does not ask the reader to send any of these

- slug: code-review
  name: Code review
  summary: Reads code for bugs, unhandled cases and unsafe input.
  kind: llm
  prompt: >
    Review the code against its task. Trace it by hand on an ordinary input, an empty one and one at a boundary.


    Block only a defect for which you can name the input and the wrong result, a requirement that is not met, or a
    security hole. Naming, structure and speed are suggestions unless the task asks for them. You cannot run the
    code, so do not say that you did.
  checklist:
    - Every requirement of the task is implemented, with nothing left as a stub
    - Empty, boundary and invalid inputs give a right result or a clear error
    - Outside input never reaches a query, command or path unchecked
    - Errors are not swallowed, and what is opened is closed
    - Every function and library that it uses exists

- slug: no-leftovers
  name: No leftovers
  summary: Catches unfilled placeholders and a model's asides. Costs nothing.
  kind: rules
  rules:
    - forbid_pattern: '(?i)\[(your|insert|customer|company|recipient|name|date|link)\b[^\]\n]*\](?!\()'
      message: Replace the placeholder with real words, or leave it out.
    - forbid: [as an AI, as a language model, lorem ipsum, here is the revised]

- slug: figures-check
  name: Figures check
  summary: Numbers, dates and links must have a source, and sums must add up. Costs nothing.
  kind: rules
  rules:
    - grounded
    - arithmetic
