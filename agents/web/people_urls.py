from django.contrib.auth.views import LogoutView
from django.urls import path

from agents.web import accounts, link_pages, oidc_pages, people_pages, token_page

urlpatterns = [
    path("login", accounts.SignInView.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("password", accounts.PasswordView.as_view(), name="password"),
    path("password/forgot", link_pages.forgot_password, name="forgot_password"),
    path("password/reset", link_pages.reset_password, name="reset_password"),
    path("join", link_pages.join, name="join"),
    path("oidc/login", oidc_pages.sign_in, name="oidc_login"),
    path("oidc/callback", oidc_pages.callback, name="oidc_callback"),
    path("oidc/connect", oidc_pages.connect, name="oidc_connect"),
    path("oidc/disconnect", oidc_pages.disconnect, name="oidc_disconnect"),
    path("tokens", token_page.list_tokens, name="tokens"),
    path("tokens/<uuid:pk>/revoke", token_page.revoke_token, name="revoke_token"),
    path("people", people_pages.people, name="people"),
    path("people/<int:pk>", people_pages.person, name="person"),
    path("people/<int:pk>/deactivate", people_pages.set_active, {"is_active": False}, "deactivate"),
    path("people/<int:pk>/reactivate", people_pages.set_active, {"is_active": True}, "reactivate"),
    path("people/<int:pk>/reset-link", people_pages.reset_link, name="reset_link"),
    path("people/invites", people_pages.list_invites, name="invites"),
    path("people/invites/<uuid:pk>/revoke", people_pages.revoke_invite, name="revoke_invite"),
    path("people/groups", people_pages.groups, name="groups"),
    path("people/groups/<int:pk>/delete", people_pages.delete_group, name="delete_group"),
]
