import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import agents.models.importing
import agents.models.worded


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0017_models_and_wires"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("agent_id", models.CharField(blank=True, max_length=50)),
                ("name", models.CharField(max_length=255)),
                ("size", models.PositiveBigIntegerField()),
                ("stamp", models.CharField(blank=True, max_length=100)),
                ("received", models.PositiveBigIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("sending", "Sending"),
                            ("importing", "Importing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="sending",
                        max_length=10,
                    ),
                ),
                ("worker", models.UUIDField(null=True)),
                ("progress", models.FloatField(default=0)),
                ("outcome", models.JSONField(default=dict)),
                ("failure", agents.models.worded.NotesField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="ImportNotice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_new", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="ImportPart",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("offset", models.PositiveBigIntegerField()),
                ("file", models.FileField(upload_to=agents.models.importing._stored_name)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TextPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("text", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="attachment",
            name="length",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="attachment",
            name="notes",
            field=agents.models.worded.NotesField(blank=True, db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="document",
            name="notes",
            field=agents.models.worded.NotesField(blank=True, db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="document",
            name="read_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="messageterms",
            name="conversation_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddIndex(
            model_name="messageterms",
            index=models.Index(fields=["conversation_id", "id"], name="terms_by_conversation"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["id", "document"], name="passage_owner"),
        ),
        migrations.AddField(
            model_name="import",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="importnotice",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="agents.conversation",
            ),
        ),
        migrations.AddField(
            model_name="importpart",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="parts",
                to="agents.import",
            ),
        ),
        migrations.AddField(
            model_name="textpart",
            name="attachment",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="parts",
                to="agents.attachment",
            ),
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ("sending", "importing"))),
                fields=("user",),
                name="one_import_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="textpart",
            constraint=models.UniqueConstraint(
                fields=("attachment", "start"), name="one_text_part_a_place"
            ),
        ),
    ]
