import django.db.models.deletion
from django.db import migrations, models

import agents.models.worded


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0017_models_and_wires"),
    ]

    operations = [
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
            model_name="textpart",
            constraint=models.UniqueConstraint(
                fields=("attachment", "start"), name="one_text_part_a_place"
            ),
        ),
    ]
