from django.contrib.auth.views import LogoutView
from django.urls import path

from agents.web import accounts
from agents.web.people import invites, oidc, resets, roster, tokens

urlpatterns = [
    path("login", accounts.SignInView.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("password", accounts.PasswordView.as_view(), name="password"),
    path("password/forgot", resets.forgot_password, name="forgot_password"),
    path("password/reset", resets.reset_password, name="reset_password"),
    path("join", invites.join, name="join"),
    path("oidc/login", oidc.sign_in, name="oidc_login"),
    path("oidc/callback", oidc.callback, name="oidc_callback"),
    path("oidc/connect", oidc.connect, name="oidc_connect"),
    path("oidc/disconnect", oidc.disconnect, name="oidc_disconnect"),
    path("tokens", tokens.list_tokens, name="tokens"),
    path("manage/tokens", tokens.list_all_tokens, name="all_tokens"),
    path("tokens/<uuid:pk>", tokens.limit_token, name="token"),
    path("tokens/<uuid:pk>/pause", tokens.pause_token, name="pause_token"),
    path("tokens/<uuid:pk>/resume", tokens.resume_token, name="resume_token"),
    path("tokens/<uuid:pk>/revoke", tokens.revoke_token, name="revoke_token"),
    path("people", roster.people, name="people"),
    path("people/<int:pk>", roster.person, name="person"),
    path("people/<int:pk>/deactivate", roster.set_active, {"is_active": False}, "deactivate"),
    path("people/<int:pk>/reactivate", roster.set_active, {"is_active": True}, "reactivate"),
    path("people/<int:pk>/reset-link", roster.reset_link, name="reset_link"),
    path("people/invites", invites.list_invites, name="invites"),
    path("people/invites/<uuid:pk>/revoke", invites.revoke_invite, name="revoke_invite"),
    path("people/groups", roster.groups, name="groups"),
    path("people/groups/<int:pk>/delete", roster.delete_group, name="delete_group"),
]
