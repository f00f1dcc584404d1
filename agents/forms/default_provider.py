"""What follows any change that may have given the install another default provider."""

from asgiref.sync import async_to_sync
from django.db import transaction

from agents.runner.lifecycle import current_runner


def follow_default_on_commit() -> None:
    """Has every worker start or end the local model, to suit the providers as they now are."""
    runner = current_runner()
    transaction.on_commit(async_to_sync(runner.services.targets.prepare_default))
    transaction.on_commit(runner.share_model_change)
