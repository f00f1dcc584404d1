"""The pages for agents/people, under the same names. Signing in is in web/accounts.py."""
