"""Every setting that an operator changes is an environment variable: see docs/configuration.md."""

from pathlib import Path
from typing import Any

import django_stubs_ext

from stopproject import environment

# Lets Django's classes take type parameters, as in ModelAdmin[Run].
django_stubs_ext.monkeypatch()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = environment.data_folder("STOPPROJECT_DATA_DIR")
DEBUG = environment.flag("STOPPROJECT_DEBUG")
SECRET_KEY = environment.text("STOPPROJECT_SECRET_KEY") or environment.stored_secret(
    DATA_DIR / "secret.key"
)

OPENAI_BASE_URL = environment.text("OPENAI_BASE_URL")
OPENAI_API_KEY = environment.text("OPENAI_API_KEY")
OPENAI_MODEL = environment.text("OPENAI_MODEL")
MODEL_HUB_URL = environment.text("HF_ENDPOINT", "https://huggingface.co")

ABANDON_AFTER_SECONDS = environment.positive_number("STOPPROJECT_ABANDON_AFTER", 30)
API_REQUESTS_PER_MINUTE = environment.positive_number("STOPPROJECT_RATE_LIMIT", 6000)
MAX_LIVE_RUNS = int(environment.number_from(1, "STOPPROJECT_MAX_RUNS", 500))
DRAIN_SECONDS = environment.number_from(0, "STOPPROJECT_DRAIN", 5)
LEASE_SECONDS = environment.number_from(3, "STOPPROJECT_LEASE", 10)
METRICS_TOKEN = environment.text("STOPPROJECT_METRICS_TOKEN")
# Fits the longest message even if each of its characters is escaped to 12 bytes.
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
WRITES_TITLES = environment.choice("STOPPROJECT_TITLES", "model", "first-words") == "model"
MAX_UPLOAD_BYTES = 50 * 1024 * 1024
MEDIA_ROOT = DATA_DIR / "uploads"

TOOLS = [
    "agents.builtin_tools.fetch_url",
    "agents.builtin_tools.web_search",
    "agents.builtin_tools.search_knowledge",
    "agents.builtin_tools.wait",
    *environment.items("STOPPROJECT_TOOLS"),
]
FETCH_ALLOW = environment.hosts_and_ports("STOPPROJECT_FETCH_ALLOW")

ALLOWED_HOSTS = [".localhost", "127.0.0.1", "[::1]"]
PUBLIC_URL = ""
if _url := environment.public_url("STOPPROJECT_URL"):
    PUBLIC_URL = _url.geturl()
    ALLOWED_HOSTS.append(_url.netloc.removesuffix(f":{_url.port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    if _url.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_HSTS_SECONDS = 180 * 86400
        SECURE_HSTS_INCLUDE_SUBDOMAINS = True
        SILENCED_SYSTEM_CHECKS = [
            # The proxy redirects to HTTPS. Doing so here would turn away probes on loopback.
            "security.W008",
            # Browsers' preload list binds a whole domain for years, which is its owner's choice.
            "security.W021",
        ]

TRUSTED_PROXIES = environment.networks(
    "STOPPROJECT_PROXIES", default=["127.0.0.1", "::1"] if PUBLIC_URL else []
)

SENDS_MAIL = False
if _mail := environment.mail_server("STOPPROJECT_EMAIL_URL"):
    environment.require("STOPPROJECT_EMAIL_URL", "STOPPROJECT_URL", "STOPPROJECT_EMAIL_FROM")
    SENDS_MAIL = True
    DEFAULT_FROM_EMAIL = environment.mail_address("STOPPROJECT_EMAIL_FROM")
    EMAIL_HOST, EMAIL_PORT = _mail.host, _mail.port
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail.user, _mail.password
    EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+tls", _mail.scheme == "smtps"
    EMAIL_TIMEOUT = 20

OIDC_ISSUER = environment.issuer_url("STOPPROJECT_OIDC_ISSUER")
OIDC_CLIENT_ID = environment.text("STOPPROJECT_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = environment.text("STOPPROJECT_OIDC_CLIENT_SECRET")
OIDC_NAME = environment.text("STOPPROJECT_OIDC_NAME", "SSO")
OIDC_SIGN_UP = environment.choice("STOPPROJECT_OIDC_SIGN_UP", "closed", "open") == "open"
environment.require("STOPPROJECT_OIDC_ISSUER", "STOPPROJECT_URL", "STOPPROJECT_OIDC_CLIENT_ID")
environment.require("STOPPROJECT_OIDC_CLIENT_ID", "STOPPROJECT_OIDC_ISSUER")

INSTALLED_APPS = [
    "daphne",
    "agents",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "servestatic",
    "django.contrib.staticfiles",
    "ninja",
    "agents.people.apps.AccountTables",
    "agents.people.apps.SocialAccountTables",
]

MIDDLEWARE = [
    "agents.web.language.page_language",
    "agents.api.middleware.straight_to_api",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "stopproject.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "agents.web.middleware.DatabaseErrorPages",
]

ROOT_URLCONF = "stopproject.urls"
ASGI_APPLICATION = "stopproject.asgi.application"
# Consumers use the default. agents/broadcast carries messages between it and `workers`.
CHANNEL_LAYERS: dict[str, Any] = {
    "default": {
        "BACKEND": "stopproject.channel_layer.LocalLayer",
        # By default a group forgets a member after a day, and the runner lives longer.
        "CONFIG": {"group_expiry": 10 * 365 * 86400},
    },
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {"chat": "agents.web.templatetags"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "stopproject.sqlite3",
        "OPTIONS": {
            # A deferred transaction that later writes fails at once with "database is locked".
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    },
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

_postgresql = environment.postgresql("DATABASE_URL")
USES_POSTGRESQL = bool(_postgresql)
if USES_POSTGRESQL:
    # Seven are kept by the threads of agents/db.py; pages share the rest.
    _pool_size = int(environment.number_from(8, "STOPPROJECT_DB_CONNECTIONS", 12))
    DATABASES["default"] = _postgresql | {
        "ENGINE": "stopproject.postgresql",
        "OPTIONS": {
            "application_name": "stopproject",
            "connect_timeout": 5,
            "tcp_user_timeout": 10_000,
            "keepalives_idle": 10,
            **_postgresql.get("OPTIONS", {}),
            # It gives up reconnecting soon, or its back-off would outlast the outage.
            "pool": {"min_size": 1, "max_size": _pool_size, "reconnect_timeout": 0.2},
        },
    }
    STORAGES["default"] = {"BACKEND": "agents.models.storage.DatabaseStorage"}

REDIS_URL = environment.redis_url("REDIS_URL")
if REDIS_URL:
    CHANNEL_LAYERS["workers"] = {
        # The other Redis layer does not survive a restart of Redis.
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL], "prefix": f"stopproject.{_postgresql.get('NAME', '')}"},
    }

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
PASSWORD_RESET_TIMEOUT = 86400
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "Simplified Chinese")]
LOCALE_PATHS = [PACKAGE_DIR.parent / "agents" / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 86400
LANGUAGE_COOKIE_SAMESITE = "Lax"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Served from where they are installed, so that no way of starting needs collectstatic first.
SERVESTATIC_USE_FINDERS = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"},
        "json": {"()": "stopproject.json_logs.JsonFormatter"},
    },
    "filters": {
        "no_refusals": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", None) not in {502, 503},
        }
    },
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": environment.choice("STOPPROJECT_LOG_FORMAT", "text", "json"),
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "agents": {"level": "INFO"},
        "daphne.server": {"level": "INFO"},
        "django": {"handlers": [], "level": "WARNING"},
        # Refusals are answered to the client, and a path may hold the first-run secret.
        "django.request": {"level": "ERROR", "filters": ["no_refusals"]},
        # These log each attempt during an outage, which the app reports once.
        "channels_redis": {"level": "CRITICAL"},
        "psycopg.pool": {"level": "ERROR"},
    },
}
