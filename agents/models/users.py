from django.contrib.auth.models import User

from agents.errors import Refusal


def find_user(username: str) -> User:
    if user := User.objects.filter(username=username).first():
        return user
    raise Refusal(404, "user_not_found", "Nobody has that username.")
