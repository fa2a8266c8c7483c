"""The chat services that a channel may use. Each speaks only HTTP; apprise's local and mail schemes are left out."""

SERVICES = {
    "slack": "Slack",
    "workflow": "Microsoft Teams",
    "workflows": "Microsoft Teams",
    "discord": "Discord",
    "gchat": "Google Chat",
    "mmost": "Mattermost",
    "mmosts": "Mattermost",
    "rocket": "Rocket.Chat",
    "rockets": "Rocket.Chat",
    "tgram": "Telegram",
    "webex": "Webex",
    "wxteams": "Webex",
    "zulip": "Zulip",
    "ntfy": "ntfy",
    "ntfys": "ntfy",
    "json": "JSON over HTTP",
    "jsons": "JSON over HTTP",
}

EXAMPLES = {
    "Slack": "https://hooks.slack.com/services/TEAM/BOT/TOKEN",
    "Microsoft Teams": "workflows://HOST:443/WORKFLOW/SIGNATURE",
    "Discord": "https://discord.com/api/webhooks/1234567890/TOKEN",
    "Google Chat": "https://chat.googleapis.com/v1/spaces/SPACE/messages?key=KEY&token=TOKEN",
    "Mattermost": "mmosts://HOST/TOKEN",
    "Rocket.Chat": "rockets://ID/TOKEN@HOST/#room",
    "Telegram": "tgram://1234567890:TOKEN/CHAT",
    "Webex": "webex://TOKEN",
    "Zulip": "zulip://BOT@ORGANISATION/TOKEN/STREAM",
    "ntfy": "ntfys://HOST/TOPIC",
    "JSON over HTTP": "jsons://HOST/PATH",
}
