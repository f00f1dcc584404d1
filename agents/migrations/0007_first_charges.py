"""Enters in the ledger the model calls that were made before there was one."""

from itertools import islice
from typing import Any

from django.db import migrations


def charge_earlier_calls(apps: Any, schema_editor: Any) -> None:
    charge = apps.get_model("agents", "Charge")
    calls = apps.get_model("agents", "Step").objects.filter(kind="model", ended_at__isnull=False)
    rows = calls.exclude(prompt_tokens=0, completion_tokens=0).values(
        *("id", "run__user", "agent", "name", "ended_at", "state"),
        *("prompt_tokens", "completion_tokens", "cost", "usage_is_reported"),
    )
    charges = (
        charge(
            id=row["id"],
            user_id=row["run__user"],
            agent=row["agent"],
            model=row["name"],
            at=row["ended_at"],
            prompt_tokens=row["prompt_tokens"],
            completion_tokens=row["completion_tokens"],
            cost_billionths=None if row["cost"] is None else round(row["cost"] * 10**9),
            is_estimate=not row["usage_is_reported"],
            was_finished=row["state"] == "done",
            # Whether its provider kept billing was not recorded, so it claims no savings.
            was_cut_off=False,
        )
        for row in rows.iterator()
    )
    while batch := list(islice(charges, 500)):
        charge.objects.bulk_create(batch, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("agents", "0006_spending_and_controls")]

    operations = [migrations.RunPython(charge_earlier_calls, migrations.RunPython.noop)]
