"""allauth's tables, without what its own app configs load and demand.

They are installed with or without OpenID Connect, so that a backup restores into any install.
Its middleware serves its own pages, none of which is mounted.
"""

from django.apps import AppConfig


class AccountTables(AppConfig):
    name = "allauth.account"
    default_auto_field = "django.db.models.AutoField"


class SocialAccountTables(AppConfig):
    name = "allauth.socialaccount"
    default_auto_field = "django.db.models.AutoField"
