from django.contrib.auth.views import LogoutView
from django.urls import path

from agents.web import accounts

urlpatterns = [
    path("login", accounts.SignInView.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("password", accounts.PasswordView.as_view(), name="password"),
    path("people", accounts.people, name="people"),
]
