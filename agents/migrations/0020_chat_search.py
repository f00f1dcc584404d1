from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("agents", "0019_passage_search")]

    operations: list[migrations.RunPython] = []
