from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0024_first_tools_and_starters"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="has_firm_limits",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Near a limit, people can then wrap up or stop, but not go on past it.",
                verbose_name="firm limits",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="check_ins",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="due_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="is_resumable",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="is_resumption",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="resumed_by_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="tally",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="unread_notes",
            field=models.JSONField(blank=True, db_default=[], default=list, editable=False),
        ),
        migrations.AddField(
            model_name="run",
            name="workers_lost",
            field=models.PositiveSmallIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="step",
            name="read_notes",
            field=models.JSONField(blank=True, db_default=[], default=list, editable=False),
        ),
        migrations.AlterField(
            model_name="profile",
            name="enter_while_live",
            field=models.CharField(
                choices=[("stop", "Stop"), ("queue", "Queue"), ("note", "Note")],
                db_default="stop",
                default="stop",
                max_length=5,
            ),
        ),
    ]
