from django.urls import path

from . import audit_log, home, keys, members, teams

urlpatterns = [
    path("", home.settings_home, name="settings"),
    path("people/", members.people_page, name="people"),
    path("people/<slug:public_id>/", members.member_change, name="member_change"),
    path("people/invitations/<slug:public_id>/withdraw/", members.invitation_withdraw, name="invitation_withdraw"),
    path("keys/", keys.api_keys, name="api_keys"),
    path("keys/<slug:public_id>/revoke/", keys.api_key_revoke, name="api_key_revoke"),
    path("audit/", audit_log.audit_log, name="audit_log"),
    path("teams/", teams.teams, name="teams"),
    path("teams/add/", teams.team_add, name="team_add"),
    path("teams/rename/", teams.team_rename, name="team_rename"),
    path("teams/switch/", teams.team_switch, name="team_switch"),
]
