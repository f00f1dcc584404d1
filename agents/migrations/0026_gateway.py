import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0025_long_runs"),
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Block",
            fields=[
                ("loop_id", models.UUIDField(primary_key=True, serialize=False)),
                ("by", models.CharField(max_length=150)),
                ("is_by_staff", models.BooleanField(default=False)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ClientText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Exchange",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="exchange",
                        serialize=False,
                        to="agents.run",
                    ),
                ),
                ("earlier_id", models.UUIDField(null=True)),
                ("history_digest", models.CharField(max_length=32)),
                ("reply_digest", models.CharField(blank=True, db_index=True, max_length=32)),
                ("details_digest", models.CharField(blank=True, max_length=32)),
                ("handed", models.JSONField(default=list)),
                ("has_unsent_parts", models.BooleanField(default=False)),
                ("retold", models.JSONField(null=True)),
                ("between", models.JSONField(default=list)),
                ("system_pieces", models.JSONField(default=list)),
                ("images", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="GroupAllowance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "daily_tokens",
                    models.PositiveBigIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000000000),
                        ],
                        verbose_name="tokens a day",
                    ),
                ),
                (
                    "monthly_tokens",
                    models.PositiveBigIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000000000),
                        ],
                        verbose_name="tokens a month",
                    ),
                ),
                (
                    "daily_cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=15,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cost a day",
                    ),
                ),
                (
                    "monthly_cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=15,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cost a month",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveIndex(
            model_name="charge",
            name="agents_char_user_id_262ee3_idx",
        ),
        migrations.AddField(
            model_name="charge",
            name="token",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="agents.token",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="is_automatic",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="awaits_client",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="run",
            name="loop_id",
            field=models.UUIDField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="needs_whole_answer",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="run",
            name="request_digest",
            field=models.CharField(db_default="", default="", editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="run",
            name="token",
            field=models.ForeignKey(
                db_constraint=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="agents.token",
            ),
        ),
        migrations.AddField(
            model_name="step",
            name="is_clients",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="step",
            name="percent_read",
            field=models.PositiveSmallIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="allowed_models",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="daily_cost",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=15,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="cost a day",
            ),
        ),
        migrations.AddField(
            model_name="token",
            name="daily_tokens",
            field=models.PositiveBigIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000000000000),
                ],
                verbose_name="tokens a day",
            ),
        ),
        migrations.AddField(
            model_name="token",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="is_limited_by_staff",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="token",
            name="is_paused_by_staff",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="token",
            name="monthly_cost",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=15,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="cost a month",
            ),
        ),
        migrations.AddField(
            model_name="token",
            name="monthly_tokens",
            field=models.PositiveBigIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000000000000),
                ],
                verbose_name="tokens a month",
            ),
        ),
        migrations.AddField(
            model_name="token",
            name="paused_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="paused_by",
            field=models.CharField(db_default="", default="", editable=False, max_length=150),
        ),
        migrations.AddField(
            model_name="token",
            name="revoked_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="action",
            field=models.CharField(
                choices=[
                    ("stop_run", "Stopped a run"),
                    ("stop_user", "Stopped a person"),
                    ("stop_agent", "Stopped an agent"),
                    ("stop_provider", "Stopped a provider"),
                    ("stop_all", "Stopped everything"),
                    ("lift_block", "Lifted a block"),
                    ("pause", "Paused new work"),
                    ("resume", "Resumed new work"),
                    ("set_allowance", "Set an allowance"),
                    ("remove_allowance", "Removed an allowance"),
                    ("open_tool", "Opened a tool to members"),
                    ("withdraw_tool", "Withdrew a tool from members"),
                    ("read_chat", "Read a chat"),
                    ("search_chats", "Searched all chats"),
                    ("delete_chat", "Deleted a chat"),
                    ("add_person", "Added a person"),
                    ("rename_person", "Renamed a person"),
                    ("delete_person", "Deleted a person and their chats"),
                    ("deactivate", "Deactivated a person"),
                    ("reactivate", "Reactivated a person"),
                    ("grant_staff", "Gave staff rights"),
                    ("revoke_staff", "Took away staff rights"),
                    ("grant_admin", "Gave admin rights"),
                    ("revoke_admin", "Took away admin rights"),
                    ("change_permissions", "Changed permissions"),
                    ("change_details", "Changed a name or email address"),
                    ("set_password", "Changed a password"),
                    ("make_reset_link", "Made a password link"),
                    ("use_reset_link", "Set a password with a link"),
                    ("make_invite", "Made an invite"),
                    ("revoke_invite", "Revoked an invite"),
                    ("join", "Joined"),
                    ("make_group", "Made a group"),
                    ("rename_group", "Renamed a group"),
                    ("delete_group", "Deleted a group"),
                    ("add_to_group", "Added to a group"),
                    ("remove_from_group", "Removed from a group"),
                    ("revoke_token", "Revoked a token"),
                    ("limit_token", "Set the limits of a token"),
                    ("pause_token", "Paused a token"),
                    ("resume_token", "Resumed a token"),
                    ("add_connector", "Added a connector"),
                    ("change_connector", "Changed a connector"),
                    ("remove_connector", "Removed a connector"),
                    ("retire_agent", "Retired an agent"),
                    ("restore_agent", "Brought back an agent"),
                    ("read_agent", "Read a member's agent"),
                    ("set_member_limits", "Set the limits of members' agents"),
                    ("set_sign_in", "Changed how people sign in to a server"),
                    ("disconnect_all", "Disconnected everybody from a server"),
                    ("remove_provider", "Removed a provider"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="step",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("awaiting_approval", "Awaiting Approval"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("stopped", "Stopped"),
                    ("skipped", "Skipped"),
                    ("unconfirmed", "Unconfirmed"),
                    ("handed", "Handed to the client"),
                ],
                default="running",
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="charge",
            index=models.Index(
                fields=["user", "at", "prompt_tokens", "completion_tokens", "cost_billionths"],
                name="charges_of_user",
            ),
        ),
        migrations.AddIndex(
            model_name="charge",
            index=models.Index(
                condition=models.Q(("token__isnull", False)),
                fields=["token", "at", "prompt_tokens", "completion_tokens", "cost_billionths"],
                name="charges_of_token",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("loop_id__isnull", False)),
                fields=["loop_id", "created_at"],
                name="runs_of_loop",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("needs_whole_answer", True)),
                fields=["ended_at"],
                name="loop_ends",
            ),
        ),
        migrations.AddField(
            model_name="block",
            name="run",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.run"
            ),
        ),
        migrations.AddField(
            model_name="clienttext",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="agents.conversation",
            ),
        ),
        migrations.AddIndex(
            model_name="exchange",
            index=models.Index(
                fields=["history_digest", "created_at"], name="exchanges_by_history"
            ),
        ),
        migrations.AddField(
            model_name="groupallowance",
            name="group",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="allowance",
                to="auth.group",
            ),
        ),
        migrations.AddConstraint(
            model_name="clienttext",
            constraint=models.UniqueConstraint(
                fields=("conversation", "digest"), name="client_text_once"
            ),
        ),
    ]
