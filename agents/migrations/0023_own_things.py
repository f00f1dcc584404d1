import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import agents.models.worded


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0022_analyst"),
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="MemberLimits",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "max_agents",
                    models.PositiveSmallIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(200),
                        ],
                        verbose_name="agents for each person",
                    ),
                ),
                (
                    "max_rounds",
                    models.PositiveSmallIntegerField(
                        default=40,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(200),
                        ],
                        verbose_name="most model calls",
                    ),
                ),
                (
                    "max_depth",
                    models.PositiveSmallIntegerField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(32),
                        ],
                        verbose_name="deepest delegation",
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveBigIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000000000),
                        ],
                        verbose_name="most tokens",
                    ),
                ),
                (
                    "max_cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=15,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="most cost",
                    ),
                ),
                (
                    "max_seconds",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.001),
                            django.core.validators.MaxValueValidator(2592000),
                        ],
                        verbose_name="most seconds",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="asks_before_acting",
            field=models.BooleanField(
                db_default=False,
                default=False,
                verbose_name="ask first for every tool that is not read-only",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="is_blocked",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="agent",
            name="is_orphaned",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="agent",
            name="is_trial",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="agent",
            name="owner",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="own_agents",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="people",
            field=models.ManyToManyField(
                editable=False, related_name="shared_agents", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="starters",
            field=models.JSONField(blank=True, db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="agent",
            name="trial_of",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="trials",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="tried_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="is_trial",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="tools",
            field=models.JSONField(blank=True, db_default=[], default=list, editable=False),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="checked_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="client_id",
            field=models.CharField(
                blank=True, db_default="", default="", editable=False, max_length=500
            ),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="encrypted_client_secret",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="issuer",
            field=models.CharField(
                blank=True, db_default="", default="", editable=False, max_length=500
            ),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="last_error",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="last_error_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="left_out_tools",
            field=models.JSONField(db_default=[], default=list, editable=False),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="listed_tools",
            field=models.JSONField(db_default=[], default=list, editable=False),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="network",
            field=models.CharField(
                blank=True, db_default="", default="", editable=False, max_length=20
            ),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="registers_clients",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="scopes",
            field=models.CharField(
                blank=True, db_default="", default="", editable=False, max_length=2000
            ),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="state",
            field=models.CharField(
                choices=[
                    ("unchecked", "Not checked yet"),
                    ("working", "Working"),
                    ("failing", "Not working"),
                    ("needs_sign_in", "Needs a sign-in"),
                ],
                db_default="unchecked",
                default="unchecked",
                editable=False,
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="mcpserver",
            name="wordings",
            field=agents.models.worded.WordingsField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="profile",
            name="enter_while_live",
            field=models.CharField(
                choices=[("stop", "Stop"), ("queue", "Queue")],
                db_default="stop",
                default="stop",
                max_length=5,
            ),
        ),
        migrations.AddField(
            model_name="profile",
            name="fixes_time_zone",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="profile",
            name="instructions",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="run",
            name="reruns",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="searchservice",
            name="checked_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="searchservice",
            name="last_error",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="searchservice",
            name="last_error_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="searchservice",
            name="state",
            field=models.CharField(
                choices=[
                    ("unchecked", "Not checked yet"),
                    ("working", "Working"),
                    ("failing", "Not working"),
                    ("needs_sign_in", "Needs a sign-in"),
                ],
                db_default="unchecked",
                default="unchecked",
                editable=False,
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="searchservice",
            name="wordings",
            field=agents.models.worded.WordingsField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="answer",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="question",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="title",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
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
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "issuer",
                    models.CharField(
                        blank=True, db_default="", default="", editable=False, max_length=500
                    ),
                ),
                (
                    "network",
                    models.CharField(
                        blank=True, db_default="", default="", editable=False, max_length=20
                    ),
                ),
                (
                    "registers_clients",
                    models.BooleanField(db_default=False, default=False, editable=False),
                ),
                (
                    "client_id",
                    models.CharField(
                        blank=True, db_default="", default="", editable=False, max_length=500
                    ),
                ),
                (
                    "encrypted_client_secret",
                    models.TextField(blank=True, db_default="", default="", editable=False),
                ),
                (
                    "scopes",
                    models.CharField(
                        blank=True, db_default="", default="", editable=False, max_length=2000
                    ),
                ),
                ("url", models.CharField(max_length=500)),
                ("encrypted_tokens", models.TextField(blank=True, editable=False)),
                ("connected_at", models.DateTimeField(null=True)),
                ("has_expired", models.BooleanField(default=False)),
                ("wanted_scopes", models.TextField(blank=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("claimed_at", models.DateTimeField(null=True)),
                (
                    "server",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="connections",
                        to="agents.mcpserver",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="connections",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GroupShare",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("watch", "Can watch"), ("take_part", "Can take part")],
                        max_length=10,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="group_shares",
                        to="agents.conversation",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="OpenTool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("is_restricted", models.BooleanField(default=False, editable=False)),
                ("always_asks", models.BooleanField(default=False)),
                ("groups", models.ManyToManyField(blank=True, to="auth.group")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("instructions", models.TextField(blank=True, max_length=20000)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="projects",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-updated_at", "id"],
            },
        ),
        migrations.AddField(
            model_name="attachment",
            name="project",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="files",
                to="agents.project",
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="project",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="conversations",
                to="agents.project",
            ),
        ),
        migrations.CreateModel(
            name="ProjectMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("use", "Can use"), ("edit", "Can edit")], max_length=10
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="auth.group",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="agents.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SavedPrompt",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("text", models.TextField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="saved_prompts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "prompt",
            },
        ),
        migrations.CreateModel(
            name="SignInRecord",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.CharField(max_length=128)),
                ("encrypted_value", models.TextField(editable=False)),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="agents.connection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgentPin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pins",
                        to="agents.agent",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("user", "agent"), name="one_agent_pin")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)),
                fields=("user", "server"),
                name="one_connection_each",
            ),
        ),
        migrations.AddConstraint(
            model_name="groupshare",
            constraint=models.UniqueConstraint(
                fields=("conversation", "group"), name="one_role_for_a_group"
            ),
        ),
        migrations.AddConstraint(
            model_name="projectmember",
            constraint=models.UniqueConstraint(
                fields=("project", "user"), name="one_project_role_a_person"
            ),
        ),
        migrations.AddConstraint(
            model_name="projectmember",
            constraint=models.UniqueConstraint(
                fields=("project", "group"), name="one_project_role_a_group"
            ),
        ),
        migrations.AddConstraint(
            model_name="projectmember",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("group__isnull", True), ("user__isnull", False)),
                    models.Q(("group__isnull", False), ("user__isnull", True)),
                    _connector="OR",
                ),
                name="project_member_is_person_or_group",
            ),
        ),
        migrations.AddConstraint(
            model_name="savedprompt",
            constraint=models.UniqueConstraint(
                models.F("user"), models.F("name"), name="one_prompt_of_a_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="signinrecord",
            constraint=models.UniqueConstraint(
                fields=("connection", "key"), name="one_sign_in_record_each"
            ),
        ),
    ]
