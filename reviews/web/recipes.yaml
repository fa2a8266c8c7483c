zendesk:
  name: Zendesk
  receiving:
    - Save this source, and copy its address.
    - In Zendesk's Admin Center, create a webhook for Zendesk events with that address and no authentication.
    - Subscribe it to the ticket event "Comment added".
  sending:
    - Under Settings, Secrets, add a secret of the form agent@example.com/token:API_TOKEN, and choose it below.
    - Put your subdomain in the address. A draft with fields needs one named reply.
  sample:
    type: "zen:event-type:ticket.comment_added"
    detail: {id: "4812", subject: Cracked shade, status: OPEN}
    event:
      comment:
        id: "90210"
        body: My lamp came with a cracked shade.
        is_public: true
        author: {id: "77", name: Sample Customer, is_staff: false}
  source:
    auth: token
    when: "event.comment.is_public and event.comment.author.is_staff == false"
    thread: "{{ detail.id }}"
    external_id: "{{ event.comment.id }}"
    inputs:
      subject: "{{ detail.subject }}"
      ticket: "{{ event.comment.body }}"
  webhook:
    url: "https://YOUR-SUBDOMAIN.zendesk.com/api/v2/tickets/{{ thread }}"
    method: PUT
    auth_scheme: basic
    body: {ticket: {comment: {body: "{% if fields %}{{ fields.reply }}{% else %}{{ text }}{% endif %}", public: true}}}

github:
  name: GitHub issues
  receiving:
    - Save this source, and copy its address and its secret.
    - In the repository's settings, add a webhook with both, and the content type application/json.
    - Choose the events "Issues" and "Issue comments". Comments by bots and by the project's own people make no item.
  sending:
    - Under Settings, Secrets, add a token that may write the repository's issues, and choose it below.
    - A draft with fields needs one named reply.
  sample:
    action: created
    repository: {name: lamps, full_name: example/lamps, owner: {login: example}}
    issue:
      number: 12
      title: The dimmer flickers
      body: It flickers below 10%.
      html_url: "https://github.com/example/lamps/issues/12"
      author_association: NONE
    comment: {id: 501, body: It does so with another bulb too., author_association: NONE}
    sender: {login: sample-user, type: User}
  source:
    auth: hmac
    when: >-
      sender.type == 'User' and issue and issue.pull_request == nil
      and comment.author_association != 'OWNER' and comment.author_association != 'MEMBER'
      and comment.author_association != 'COLLABORATOR' and action == 'opened' or action == 'created'
    thread: "{{ repository.full_name }}#{{ issue.number }}"
    external_id: "{{ repository.full_name }}#{{ issue.number }}{% if comment %}-{{ comment.id }}{% endif %}"
    inputs:
      subject: "{{ issue.title }}"
      ticket: "{% if comment %}{{ comment.body }}{% else %}{{ issue.body | default: issue.title }}{% endif %}"
    metadata:
      owner: "{{ repository.owner.login }}"
      repository: "{{ repository.name }}"
      number: "{{ issue.number }}"
      url: "{{ issue.html_url }}"
  webhook:
    url: "https://api.github.com/repos/{{ metadata.owner }}/{{ metadata.repository }}/issues/{{ metadata.number }}/comments"
    headers: {Accept: application/vnd.github+json}
    body: {body: "{% if fields %}{{ fields.reply }}{% else %}{{ text }}{% endif %}"}

slack:
  name: Slack
  receiving:
    - Create a Slack app with the bot scopes app_mentions:read and chat:write. Enter its signing secret below, and save.
    - Under Event Subscriptions, give this source's address, and subscribe to app_mention.
  sending:
    - Under Settings, Secrets, add the app's bot token, and choose it below.
    - The reply goes into the message's thread. A draft with fields needs one named reply.
  sample:
    type: event_callback
    event_id: Ev0001
    event: {type: app_mention, user: U0001, channel: C0001, ts: "1767225600.000100", text: "<@U0002> Where is order 1182?"}
  source:
    auth: slack
    when: "event.type == 'app_mention' and event.bot_id == nil"
    thread: "{{ event.channel }}:{{ event.thread_ts | default: event.ts }}"
    external_id: "{{ event_id }}"
    inputs:
      ticket: "{{ event.text }}"
    metadata:
      channel: "{{ event.channel }}"
      ts: "{{ event.thread_ts | default: event.ts }}"
  webhook:
    url: "https://slack.com/api/chat.postMessage"
    success: response.ok
    body:
      channel: "{{ metadata.channel }}"
      thread_ts: "{{ metadata.ts }}"
      # Slack would take <!channel> in a draft as an order to ping everyone.
      text: >-
        {% capture reply %}{% if fields %}{{ fields.reply }}{% else %}{{ text }}{% endif %}{% endcapture %}{{ reply | replace: '&', '&amp;' | replace: '<', '&lt;' | replace: '>', '&gt;' }}

n8n:
  name: n8n
  receiving:
    - Save this source, and copy its address.
    - In n8n, post JSON like the sample to that address with an HTTP Request node.
    - Give each request an id of its own, such as the execution's. It comes back with the approved text.
  sending:
    - In n8n, start a workflow with a Webhook node that has the method POST, the path redraft, and Header Auth.
    - Put your n8n host in the address. Add the header's value under Settings, Secrets, and choose it below.
  sample:
    execution: "1042"
    text: Where is my lamp?
  source:
    auth: token
    external_id: "{{ execution }}"
    inputs:
      ticket: "{{ text }}"
  webhook:
    url: "https://YOUR-N8N-HOST/webhook/redraft"
    auth_header: X-Redraft-Token
    body: {execution: "{{ external_id }}", text: "{{ text }}", fields: "{{ fields }}"}
