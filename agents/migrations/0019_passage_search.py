from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("agents", "0018_files")]

    operations: list[migrations.RunPython] = []
