from django.db import migrations, models

import agents.models.worded


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0017_models_and_wires"),
    ]

    operations = [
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
    ]
