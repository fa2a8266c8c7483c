config:
  pipelines:
    - slug: investigate
      name: Investigate an event
      description: Looks into a log line that the router was unsure about. Sample data.
      provider: sample
      system: You help the person on call for a lamp shop's web server. Say only what the log line shows.
      task: |
        Investigate this log line. Say what happened, how serious it is, and what to check next.

        {{ text }}
      review_guide: Does the log line bear out each claim? Is the next step worth someone's time?
    - slug: ticket-reply
      name: Routed ticket replies
      description: Answers the everyday questions that the ticket router passes on. Sample data.
      provider: sample
      system: You write replies for a lamp shop. Be warm and brief, and sign off with "Best regards".
      task: |
        Answer this everyday question from a customer.

        {{ text }}
      critics: [house-rules]
  routers:
    - slug: sentinel
      name: Server-log sentinel
      description: Watches the web server's access log for outages and attacks. Sample data.
      provider: sample
      instructions: Each event is one line of a web server's access log.
      key_pattern: '^\S+'
      routes:
        - name: attack
          description: An attempted intrusion, such as an injection or a probe for secrets.
          pattern: '^(?P<address>\S+) .*(/etc/passwd|/\.env|/\.git/)'
          arguments: [{name: address, description: The client's address.}]
          propose: block
        - name: failed-login
          pattern: '^(?P<address>\S+) .*"POST /login[^"]*" 401 '
          pattern_only: true
          action: record
          window: {count: 10, minutes: 5, action: flag, propose: block}
        - name: normal
          description: An ordinary visit, or a harmless broken link.
          pattern: '" (200|206|30\d) '
          action: record
        - name: outage
          description: A fault in the server or in something that it depends on.
          arguments: [{name: severity, choices: [low, high]}]
          action: notify
          group_by: arguments
      unsure: {action: draft, pipeline: investigate}
    - slug: tickets
      name: Ticket routing
      description: Sorts the lamp shop's incoming mail. Sample data.
      provider: sample
      instructions: Each event is a message to a lamp shop's support address.
      routes:
        - name: auto-reply
          pattern: '(?i)^(automatic reply|out of office)'
          pattern_only: true
          action: record
        - name: question
          description: An everyday question about a product or a delivery.
          action: draft
          pipeline: ticket-reply
        - name: refund
          description: The customer asks for money back.
          arguments: [{name: order, description: The order number., pattern: '\d+'}]
          group_by: arguments
        - name: safety
          description: A lamp may be dangerous.
          action: notify
stock_drafts:
  Investigate this log line.: |-
    This note comes from the scripted sample model, which has not read the log line.

    A real model would say here what the request tried, whether the server's answer shows that it worked, and which log to check next.
  Answer this everyday question: |-
    Hello,

    Thank you for your question. This reply comes from the scripted sample model; a real one would answer it here.

    Best regards
