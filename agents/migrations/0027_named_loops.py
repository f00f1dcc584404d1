from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0026_gateway"),
    ]

    operations = [
        migrations.AddField(
            model_name="exchange",
            name="loop_digest",
            field=models.CharField(blank=True, db_default="", default="", max_length=32),
        ),
        migrations.AddIndex(
            model_name="exchange",
            index=models.Index(fields=["loop_digest", "created_at"], name="exchanges_by_loop"),
        ),
    ]
